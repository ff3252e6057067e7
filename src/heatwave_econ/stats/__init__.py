"""Statistics on plain arrays; nothing here knows about heat or income."""
