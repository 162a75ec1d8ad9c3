"""Fetch and land publishers' files. Free of Spark and Dagster, so that it fits a Lambda."""
