"""One module a gold table, each with a `GOLD_TABLE`."""
