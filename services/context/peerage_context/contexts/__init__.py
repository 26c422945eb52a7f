"""A session's context: its summary, its latest messages and a briefing, in one budget."""
