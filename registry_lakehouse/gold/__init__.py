"""The tables that people query. Each module of `gold.tables` declares and builds one."""
