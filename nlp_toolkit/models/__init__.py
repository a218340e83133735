"""Text classifiers and their saved format."""
