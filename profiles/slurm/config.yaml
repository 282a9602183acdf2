# snakemake --profile profiles/slurm      (needs the `slurm` extra)
executor: slurm
jobs: 200
local-cores: 2
# Memory and time come from the problem's size, and double with each retry.
retries: 3
latency-wait: 60
show-failed-logs: true
# It works with or without accounting.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 5
seconds-between-status-checks: 5
# default-resources:
#   slurm_account: my_account
#   slurm_partition: my_partition
