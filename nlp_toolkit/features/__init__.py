"""Model inputs, selected from a corpus that was tokenised once."""
