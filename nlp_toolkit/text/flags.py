"""What a token can be. Each flag is one bit, and a token may have several."""

# Its shape
WORD = 1 << 0  # starts with a letter or digit
LOWER = 1 << 1  # starts in lower case
TITLE = 1 << 2  # a capital, then lower case
INITIAL = 1 << 3  # one capital

# Punctuation
NEWLINE = 1 << 4
FULL_STOP = 1 << 5
END_MARK = 1 << 6  # anything that can end a sentence, the full stop included
COLON = 1 << 7
COMMA = 1 << 8
DASH = 1 << 9  # or a bullet
OPEN = 1 << 10  # bracket
CLOSE = 1 << 11

# The lists of the language's rule file, and its dictionary
STOP = 1 << 12
CONNECTIVE = 1 << 13  # a sentence cannot end on it
LIST_WORD = 1 << 14  # and, or
ABBREVIATION = 1 << 15
MONTH = 1 << 16
ORDINARY = 1 << 17  # in the dictionary

# Numbers, dates and times
NUMBER = 1 << 18  # starts with a digit
DATE = 1 << 19  # a whole date, or a time that can be nothing else
DAY = 1 << 20
YEAR = 1 << 21
CLOCK = 1 << 22  # may be a time: 2:30
MERIDIEM = 1 << 23  # am, pm
