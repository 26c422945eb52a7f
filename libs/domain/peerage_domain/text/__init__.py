"""Rules that read text: its sentences, words, dates, secrets and markers."""
