"""SLURM: its queue, what each job asks of it, and the executor that submits them."""
