"""What the rules need and Snakemake lacks: variants, records of results, and a guard of files."""
