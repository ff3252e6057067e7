"""What people read: tables, figures, the paper, the report and the replication package."""
