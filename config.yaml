# The demo: real tweets and a small pretrained BERT. Every key is in docs/config.md.
# For your own data, `winning-tickets init FILE --model NAME` writes a config that suits it.

results: results                # where everything is written

data:
  path: demo                    # your CSV, TSV, parquet, JSON Lines or xlsx file; `demo` is fetched
  # path: {positive: pos.txt, negative: neg.txt}            # one file a class
  # path: {train: a.tsv, validation: b.tsv, test: c.tsv}    # ready-made splits
  # text_column: text           # a name, or a position from 0; found where it is obvious
  # label_column: label
  # text_column: [first, second]          # pairs of texts
  # task: multi_label           # or regression; by default a text has one label
  # labels: {0: negative, 4: positive}    # renames; a label mapped to null is left out

split: {validation: 0.2, test: 0.2, seed: 0}     # also group_column, or order_column
# metric: macro_f1              # decides epochs and verdicts; by default accuracy
cleanings: [light]              # also social and paper; several are compared with the first

models: [bert-tiny]             # also bert, roberta, distilbert, a hub name or a folder
seeds: [1, 2, 3]
device: auto                    # or cpu, cuda; on a cluster, auto asks for a GPU

training:
  epochs: 3
  patience: 3                   # epochs without a better validation score before it stops
  batch_size: 32
  learning_rate: 3.0e-4         # suits bert-tiny; the full-sized models want about 3.0e-5

pruning:
  # The first two look for lottery tickets, and structured makes the model smaller and faster.
  methods: [one_shot, iterative, structured]                # also gradual, narrow
  ratios: [0.5, 0.8]            # shares of the weights in the model's layers to remove
  # criteria: [magnitude, taylor, mine.py:score]            # how tickets score weights
  controls: [random_mask]       # also reinit, pretrained_mask, scratch and fewer_layers

# The loss in the metric that still counts as matching. The usual 0.01 needs about 2,000 validation
# rows and as many test rows, which the demo does not have.
margin: 0.025

# Of the analyses, only connectivity trains. `enabled: false` leaves one out.
deployment: {enabled: true, batch_sizes: [1]}     # exports the models, and times them
explanations: {enabled: true, rows: 20}
stability: {enabled: true, rows: 20}
ensemble: {enabled: true}       # needs two models or cleanings
connectivity: {enabled: false}  # trains the first seed's tickets again, in another order

figures: {width: two_columns, font_size: 8, formats: [pdf, svg, png]}   # or width: one_column
