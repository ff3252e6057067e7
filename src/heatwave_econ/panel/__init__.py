"""From income and heatwave features to the county-year panel."""
