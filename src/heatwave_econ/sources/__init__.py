"""Everything that touches raw files or the network."""
