"""The deriver service, which learns from messages. It owns conclusions, cards and summaries."""
