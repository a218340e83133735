"""Statistics as plain functions on arrays."""
