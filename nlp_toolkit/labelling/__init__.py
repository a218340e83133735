"""Getting labels: choosing reports, the review page, and a language model."""
