# The profile behind `--profile slurm`. Your account and partitions go in slurm/site.yaml.
executor: slurm
jobs: 100
# For downloads and tables, which run where the controller does.
local-cores: 2
# A retry asks for more time and memory, and goes on from the run's saved state.
retries: 3
# Seconds for a file that a node wrote to show here.
latency-wait: 60
# sacct needs accounting, and misses cancelled jobs.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 10
slurm-requeue: true
# Tidying would also delete the empty log folders of another start's queued jobs, and so fail them.
slurm-delete-logfiles-older-than: 0
