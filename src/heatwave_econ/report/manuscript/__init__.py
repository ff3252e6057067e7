"""The prose of the paper and the report. Every number and claim comes from `Results`."""
