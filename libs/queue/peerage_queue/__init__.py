"""The queue of background work. Nothing else writes the `work` table."""
