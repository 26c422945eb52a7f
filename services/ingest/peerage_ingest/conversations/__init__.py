"""The chats of clients that resend their history. Each is known by its stored messages alone."""
