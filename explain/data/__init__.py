"""Tables in memory: their variables, their codes and the rows that methods average over."""
