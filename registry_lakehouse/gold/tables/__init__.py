"""One module a gold table, each with a `PRODUCT`."""
