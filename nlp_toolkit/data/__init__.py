"""What a table means: reports, labels, ratings, their provenance, and the synthetic corpus."""
