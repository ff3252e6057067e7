"""Every layer needs these few pieces of wording."""


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def ordinal(number: float) -> str:
    """Write a number as a rank.

    >>> [ordinal(n) for n in (1, 11, 92, 92.5, 112)]
    ['1st', '11th', '92nd', '92.5th', '112th']
    """
    suffixes: dict[float, str] = {} if 10 < number % 100 < 14 else {1: "st", 2: "nd", 3: "rd"}
    return f"{number:.12g}{suffixes.get(number % 10, 'th')}"
