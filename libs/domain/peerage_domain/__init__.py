"""Values and rules that several services share. Nothing here does I/O."""
