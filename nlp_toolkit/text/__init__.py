"""Tokens, sections and assertions. The rules are data files in `rules/`."""
