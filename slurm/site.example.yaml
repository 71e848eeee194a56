# Your cluster's settings, read from slurm/site.yaml, which git ignores.
# All are optional, and none changes a result.

# account: my-lab
# gpu_type: a100            # as `sinfo -o %G` names it
# constraint: ib            # node features for all jobs, as `sinfo -o %f` names them

train:                      # training jobs, each with one GPU unless the config has `device: cpu`
  # partition: gpu
  # qos: normal
  # constraint: a100_80gb   # in place of the one above
  # minutes: 120            # the first attempt's time, in place of the estimate
  # max_minutes: 1440       # no attempt asks for more, nor for more than its partition allows
  # memory_mb: 16000        # the first attempt's memory, in place of the estimate

prepare:                    # splitting, cleaning and tokenizing; takes the same keys
  # partition: cpu
