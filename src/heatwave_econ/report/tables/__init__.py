"""One function a table, from `Results` to a `Table`."""
