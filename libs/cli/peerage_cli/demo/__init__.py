"""`peerage demo`: shows a sample conversation becoming a briefing, on a temporary server."""
