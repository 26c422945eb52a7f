"""The gateway service: authorizes every public call, and translates the HTTP APIs to RPCs."""
