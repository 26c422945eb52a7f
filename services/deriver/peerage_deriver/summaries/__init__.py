"""Rolling summaries of sessions, and compaction on request."""
