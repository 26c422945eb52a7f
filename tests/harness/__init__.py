"""Real stacks, a scripted model and a terse client, for the tests."""
