"""These modules fetch ERA5 from Earthmover's Icechunk store. Only `bucket` imports its client."""
