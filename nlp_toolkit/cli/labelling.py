"""The commands that get labels."""
