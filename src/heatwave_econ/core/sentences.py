"""Wording that every layer needs."""


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]
