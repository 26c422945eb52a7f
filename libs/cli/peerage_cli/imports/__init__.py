"""Brings existing history into a workspace, and takes a workspace out."""
