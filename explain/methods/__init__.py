"""The methods: plain functions from an explainer to a result."""
