"""The Dash components of each part of the screen."""
