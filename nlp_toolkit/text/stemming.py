"""nltk's stemmers."""

from collections.abc import Callable


def stemmer(name: str) -> Callable[[str], str]:
    """Porter's is the algorithm as published; any other name is a Snowball language."""
    from nltk.stem import PorterStemmer, SnowballStemmer  # imported late, because it is slow

    if name == "porter":
        return PorterStemmer(PorterStemmer.ORIGINAL_ALGORITHM).stem
    return SnowballStemmer(name).stem
