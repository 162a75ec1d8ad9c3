"""Read-only queries: check, show, changes, search, export and SQL."""
