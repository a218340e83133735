"""Tokens, sections, assertions and identifiers. The rules are data files in `rules/`."""
