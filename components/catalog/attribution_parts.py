"""What the cards that split one prediction have in common."""

COALITION_VALUE = (
    "$v(S)$ is the mean prediction over the data with the variables $S$ set to the observation's"
)


def table_width(series: int) -> float:
    return 1.5 if series <= 6 else 3
