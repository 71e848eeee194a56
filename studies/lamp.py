"""A criterion of one's own: layer-adaptive magnitude pruning (LAMP; Lee et al. 2021)."""


def score(context):
    scores = {}
    for name, weight in context.weights.items():
        squares, order = weight.detach().flatten().square().sort(descending=True)
        # A weight's square, as a share of the squares of all that are at least as large.
        shares = squares / squares.cumsum(0)
        scores[name] = shares[order.argsort()].view_as(weight)
    return scores
