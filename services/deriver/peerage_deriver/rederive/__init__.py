"""Rederiving: running extraction again on old sessions, and estimating what that would cost."""
