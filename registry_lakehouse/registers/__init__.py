"""One folder a country, named by its code."""
