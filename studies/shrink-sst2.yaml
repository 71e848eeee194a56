# A fine-tuned DistilBERT, cut to a quarter and a tenth of its encoder, beside a fine-tuned MiniLM.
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

models:
  - distilbert/distilbert-base-uncased-finetuned-sst-2-english
  - sentence-transformers/all-MiniLM-L6-v2
seeds: [1]
training: {epochs: 0, batch_size: 32}
model_training:
  sentence-transformers/all-MiniLM-L6-v2: {epochs: 4, learning_rate: 1.0e-4}
pruning:
  models: [distilbert/distilbert-base-uncased-finetuned-sst-2-english]
  methods: [structured]
  ratios: [0.75, 0.9]
  controls: [fewer_layers]

explanations: {enabled: false}
ensemble: {enabled: false}
