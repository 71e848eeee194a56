#!/bin/sh
# Runs the controller as a job, for sites that ban it on login nodes. From the study's folder:
#   sbatch [--account=... --partition=... --time=...] slurm/controller.sh [ARGS FOR SNAKEMAKE]
#SBATCH --job-name=winning-tickets
#SBATCH --time=1-00:00:00
#SBATCH --mem=4G
# Near its time limit it stops as on Ctrl-C: its jobs save their state, and its lock is released.
#SBATCH --signal=B:INT@120

# An active environment's command, or else the one that `make` built.
PATH="$PATH:$PWD/.venv/bin"
exec winning-tickets run "$@" --profile slurm
