"""What several methods share, and the larger parts of single ones."""
