"""An index is a sum over a season's days: degree days, bins, days past a threshold or totals."""
