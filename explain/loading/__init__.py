"""Reading tables and model files that may come from a stranger."""
