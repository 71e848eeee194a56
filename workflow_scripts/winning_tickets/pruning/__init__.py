"""The method: which weights to prune, when, and what to retrain.

Start with `methods.py`, which has one-shot, iterative, gradual and structured pruning, and
`controls.py`. They are built from three independent choices:

    criteria.py    how much each weight matters
    selection.py   which weights compete: all matrices at once, or each matrix alone
    schedules.py   which sparsity comes when

Methods only describe runs. `recipes.py` makes a run's mask before it trains, and `ramp.py`
grows a mask while it trains. `cuts.py` has the starts that make the matrices themselves smaller.
`own_criteria.py` loads a criterion from a user's file.
"""
