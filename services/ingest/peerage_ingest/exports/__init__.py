"""Exports a workspace, and restores its records from an export."""
