"""What the services share at run time: settings, RPC, chat models and telemetry."""
