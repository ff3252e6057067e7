"""What a run says when it ends."""


def closing_lines(*_):
    return []
