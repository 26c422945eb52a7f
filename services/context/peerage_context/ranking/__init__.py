"""Orders what the index nominates, in small named steps. Nothing here does I/O."""
