"""These modules fetch ERA5 from Google Earth Engine, and no others import its client."""
