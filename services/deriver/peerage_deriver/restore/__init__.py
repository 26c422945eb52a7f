"""Puts an export's memory back, with no model call."""
