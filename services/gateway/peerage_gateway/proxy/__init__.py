"""OpenAI's chat API with memory: a briefing before each turn, and the turn stored after it."""
