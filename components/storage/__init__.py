"""Workspaces made of uploaded files, kept in the user's data folder."""
