"""What a model learns from messages and from memory."""
