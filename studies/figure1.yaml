# Figure 1 of "The Quest for Winning Tickets", sized for two CPU cores. See docs/findings.md.
#   winning-tickets run tickets --configfile studies/figure1.yaml --set-threads train=1
# Its cleaning needs `make jamspell`. studies/paper.yaml has the full protocol.

results: results/figure1

data:
  # Not included: 6,000 lines each of the EPFL course's training tweets.
  path: {positive: epfl/train_pos.txt, negative: epfl/train_neg.txt}
  name: EPFL tweets

split: {validation: 0.1, test: 0.25}
cleanings: [paper]

models: [distilbert]
seeds: [1]
training: {epochs: 2, batch_size: 32, learning_rate: 3.0e-5}

pruning:
  methods: [one_shot, iterative]
  ratios: [0.3, 0.5, 0.7, 0.8, 0.9]
  iterative: {rate: 0.3, rounds: 7}
  controls: [random_mask]

explanations: {enabled: false}
