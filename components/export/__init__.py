"""What leaves the board as a file or as text: reports, CSV files and Python snippets."""
