"""`prevalence`."""
