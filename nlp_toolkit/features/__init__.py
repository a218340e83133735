"""From tokens to numbers: terms are counted once, and every fit selects rows and columns."""
