"""What runs have cost, and what the next will."""
