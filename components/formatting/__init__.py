"""Results and values as readers and addresses need them: units, phrases, labels and colours."""
