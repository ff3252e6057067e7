"""This package makes the tables, figures, paper, report and replication package."""
