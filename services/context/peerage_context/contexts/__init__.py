"""Builds a session's context: its summary, latest messages and a briefing, in one budget."""
