# A fine-tuned DistilBERT, narrowed to 6% of its encoder. docs/findings.md has the result.
#   winning-tickets run deployment --configfile studies/shrink-sst2.yaml

data:
  # Not included: the whole sentences of SST-2, each with a tab and its label.
  path: {train: sst2/train.tsv, validation: sst2/dev.tsv, test: sst2/test.tsv}
  text_column: 0
  label_column: 1
  labels: {0: NEGATIVE, 1: POSITIVE}

# The texts go in as they are.
cleaning_steps: {raw: []}
cleanings: [raw]

models: [distilbert/distilbert-base-uncased-finetuned-sst-2-english]
seeds: [1]
training: {epochs: 0, batch_size: 32}
pruning: {methods: [narrow], ratios: [0.94]}
deployment: {batch_sizes: [1]}

explanations: {enabled: false}
ensemble: {enabled: false}
