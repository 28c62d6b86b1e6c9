"""The steps from a user's table to a model's inputs, and from its output back to the target."""
