"""The console: web pages that show and edit memory by calling the RPCs."""
