"""The study itself: selection, regression, and how far to trust them."""
