"""Fast paths: answers worked out from a model's structure instead of by asking it."""
