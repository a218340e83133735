"""What may be saved or shown: redaction, word lists and masks."""
