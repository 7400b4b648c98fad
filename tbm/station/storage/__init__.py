"""Persistence: the SQLite database, its migrations, the records and the frame archive."""
