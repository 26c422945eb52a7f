"""Chat models: one interface, its client for OpenAI's API, and the wrappers round it."""
