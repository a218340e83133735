"""`agreement`."""
