"""The console: web pages that show and mend memory, as a thin view of the RPCs."""
