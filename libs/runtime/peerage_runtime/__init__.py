"""What every service runs on: settings, RPC, workers and tracing."""
