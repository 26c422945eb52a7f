"""Ranks the index's candidates, in small named steps. Nothing here does I/O."""
