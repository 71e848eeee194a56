# CoLA as in Table 2 of Chen et al. (2020). docs/findings.md says where this departs from them.
#   snakemake --profile slurm --configfile studies/glue/cola.yaml

results: results/cola

data:
  # Not included. GLUE hides its test labels, so the dev file takes their place.
  path: {train: glue_data/CoLA/train.tsv, test: glue_data/CoLA/dev.tsv}
  text_column: 3
  label_column: 1
metric: mcc

# The texts go in as they are.
cleaning_steps: {raw: []}
cleanings: [raw]

models: [bert]
seeds: [1, 2, 3, 4, 5]
training: {epochs: 3, batch_size: 32, learning_rate: 2.0e-5, warmup: 0, weight_decay: 0}
pruning:
  methods: [iterative]
  ratios: [0.1, 0.2, 0.3, 0.4, 0.5]
  controls: [random_mask, reinit]

explanations: {enabled: false}
stability: {enabled: false}
