"""An index is a sum over a season's days: degree days, bins, powers, spline terms or totals."""
