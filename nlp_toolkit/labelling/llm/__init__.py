"""Putting questions to a language model's server."""
