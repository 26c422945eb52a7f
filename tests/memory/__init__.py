"""Change, perspective and dreams."""
