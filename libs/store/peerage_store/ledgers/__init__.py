"""Tables whose rows are written in the same transaction as the change that they record."""
