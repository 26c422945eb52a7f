"""Logs, spans and metrics. None of them holds a user's text."""
