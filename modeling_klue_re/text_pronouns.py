"""Common English, Spanish and Korean words that name nothing by themselves."""

_WORDS = """
    he him his she her it its they them their we our you this that these those who which
    él ella ellos ellas lo le les su sus este esta esto estos estas ese esa eso 그 그녀 그들 이 이것 그것
"""
PRONOUNS = frozenset(form for word in _WORDS.split() for form in (word, word.capitalize()))
