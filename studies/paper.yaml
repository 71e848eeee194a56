# The protocol of "The Quest for Winning Tickets", on the 2.5 million tweets of the EPFL course.
#   snakemake --profile slurm --configfile studies/paper.yaml
# Its cleaning needs `make jamspell`. It departs from the paper in the optimizer's weight decay and
# schedule, and in cleaning steps that leave correct words alone (docs/data.md).

results: results/paper

data:
  path: orig_tweets_full.csv    # not included; columns tweet;sentiment
  name: EPFL tweets
  text_column: tweet
  label_column: sentiment
  labels: {-1: negative, 1: positive}

split: {validation: 0.05, test: 0.05, seed: 0}
cleanings: [paper]

models: [bert, roberta, distilbert]
seeds: [1, 2, 3]
training: {epochs: 10, patience: 3, batch_size: 240, learning_rate: 3.0e-5}

pruning:
  models: [bert]
  methods: [one_shot, iterative]
  ratios: [0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]
  iterative: {rate: 0.3, rounds: 7}
  train_fraction: 0.1111        # the paper's 10% of all rows, out of the 90% that are for training
  training: {batch_size: 320}

explanations: {models: [bert], examples: 2, among: 20000}
