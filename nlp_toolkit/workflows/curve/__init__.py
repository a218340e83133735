"""`curve`."""
