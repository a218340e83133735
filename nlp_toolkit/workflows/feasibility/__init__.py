"""`feasibility`."""
