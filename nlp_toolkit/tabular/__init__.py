"""Risk models on a table of cases."""
