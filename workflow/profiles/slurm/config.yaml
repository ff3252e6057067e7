# snakemake --profile workflow/profiles/slurm      (or: heatwave-econ run --profile slurm)
# Each rule declares its threads, memory and time. Set `tiles` in config.yaml to spread the cells.
executor: slurm
jobs: 50
retries: 2 # a job that the cluster kills is submitted again
latency-wait: 60
