"""These modules check the published procedure's answer."""
