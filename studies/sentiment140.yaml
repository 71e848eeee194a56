# MiniLM on 20,000 tweets of Sentiment140 (Go, Bhayani and Huang 2009).
#   winning-tickets run --configfile studies/sentiment140.yaml --set-threads train=1
# It is sized for two CPU cores. As in the paper, tickets train on a part of the baselines' rows.

results: results/sentiment140

data:
  path: training.20000.csv      # not included; rows of Sentiment140's training file, no header
  text_column: 5
  label_column: 0
  labels: {0: negative, 4: positive}

split: {validation: 0.15, test: 0.2}

models: [sentence-transformers/all-MiniLM-L6-v2]
seeds: [1, 2, 3]
training: {epochs: 1, batch_size: 32, learning_rate: 1.0e-4}

pruning:
  methods: [one_shot, iterative, gradual]
  ratios: [0.5, 0.9]
  controls: [random_mask]
  train_fraction: 0.5

explanations: {rows: 20, perturbations: 500}
stability: {rows: 20}
