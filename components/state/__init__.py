"""What a visitor is looking at, and the actions that change it."""
