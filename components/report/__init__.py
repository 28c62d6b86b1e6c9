"""The board as a file to hand over: its contents, and their HTML and JSON forms."""
