# Five criteria on three kinds of task, and whether their masks transfer. See docs/findings.md.
#   winning-tickets run tickets --configfile studies/criteria.yaml

results: results/criteria

# The files are not included.
datasets:
  sst2:
    data:
      path: {train: data/sst2/train.tsv, validation: data/sst2/dev.tsv, test: data/sst2/test.tsv}
      text_column: 0
      label_column: 1
  stsb:
    data:
      path: {train: data/glue/stsb/train.tsv, test: data/glue/stsb/dev.tsv}
      text_column: [sentence1, sentence2]
      task: regression
    split: {validation: 0.1}
  goemotions:
    data:
      path:
        train: data/goemotions/train.tsv.gz
        validation: data/goemotions/dev.tsv
        test: data/goemotions/test.tsv
      text_column: 0
      label_column: 1
      task: multi_label
    metric: micro_f1
    training: {epochs: 1, learning_rate: [5.0e-4, 1.0e-3, 2.0e-3]}

models: [bert-tiny]
seeds: [1, 2, 3]
training: {epochs: 2, batch_size: 32, learning_rate: [1.0e-4, 3.0e-4, 1.0e-3, 2.0e-3]}
pruning:
  methods: [one_shot]
  ratios: [0.9]
  criteria: [magnitude, taylor, movement, wanda, studies/lamp.py:score]
  controls: [random_mask]
  transfer: true

explanations: {enabled: false}
stability: {enabled: false}
