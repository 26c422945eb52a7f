"""The dialectic service, which answers questions from memory."""
