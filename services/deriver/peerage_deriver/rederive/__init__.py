"""Has history read again, and estimates what that would cost."""
