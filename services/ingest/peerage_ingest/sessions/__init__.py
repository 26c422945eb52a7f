"""Sessions, their members and their copies."""
