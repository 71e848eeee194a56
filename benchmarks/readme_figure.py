"""Draw the README's figure: `python benchmarks/readme_figure.py SHRUNK TICKETS`.

SHRUNK has the results of the README's `shrink` with labels, and TICKETS those of
studies/figure1.yaml.
"""

import sys
from io import BytesIO
from pathlib import Path

from PIL import Image

import winning_tickets

FIGURE = Path(__file__).parents[1] / "docs/images/overview.png"
PANELS = {
    "accuracy_vs_latency": "A smaller, faster model: DistilBERT on SST-2",
    "accuracy_vs_sparsity": "A lottery-ticket study: DistilBERT on tweets",
}


def main(*folders: str) -> None:
    panels = []
    for folder, (name, title) in zip(folders, PANELS.items(), strict=True):
        figure = winning_tickets.load(folder).figure(name, width=4.4, titles=False)
        figure.axes[0].set_title(title, fontsize=10)
        figure.savefig(file := BytesIO(), dpi=180, bbox_inches="tight")
        panels.append(Image.open(file))
    left, right = panels
    both = Image.new("RGB", (left.width + right.width, max(left.height, right.height)), "white")
    both.paste(left, (0, 0))
    both.paste(right, (left.width, 0))
    both.quantize(128).save(FIGURE, optimize=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
