"""What users do to memory: read, assert, correct and erase it."""
