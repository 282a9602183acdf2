# snakemake --profile profiles/slurm      (needs the `slurm` extra)
executor: slurm
jobs: 200
local-cores: 2
# Memory and time come from the problem's size, and double with each retry.
retries: 3
latency-wait: 60
show-failed-logs: true
slurm-init-seconds-before-status-checks: 5
seconds-between-status-checks: 5
default-resources:
  # Minutes. No job asks for more, and a simulator's calls are cut into jobs that fit.
  max_runtime: 240
  # slurm_account: my_account
  # slurm_partition: my_partition
