"""The `whyboard` command, with one file for each of its commands."""
