"""`peerage connect`: gives a coding agent memory, through its hooks."""
