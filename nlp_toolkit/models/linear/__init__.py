"""Logistic regression on n-grams."""
