"""Workspaces in memory, and those made of uploaded files, which are also kept on disk."""
