"""`redact`."""
