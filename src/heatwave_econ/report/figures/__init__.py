"""One function a figure, from `Results` to a Matplotlib figure."""
