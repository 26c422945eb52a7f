"""What every service needs to take part in an erasure."""
