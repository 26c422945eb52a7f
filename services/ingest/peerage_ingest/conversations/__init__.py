"""Stores the turns of chat clients that resend their whole history with each request."""
