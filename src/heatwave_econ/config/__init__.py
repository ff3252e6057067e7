"""Settings: their schema, how they are read, and the runs that they describe."""
