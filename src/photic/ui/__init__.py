"""The local page: its server, and what the server holds for the user."""
