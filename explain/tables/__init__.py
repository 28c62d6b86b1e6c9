"""Reading table files, which may come from a stranger."""
