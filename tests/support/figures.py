"""Drawing a figure, and finding the text in it that a reader could not read."""

from itertools import combinations

from matplotlib.text import Text

from winning_tickets.config.sections import Figures
from winning_tickets.report.sheet import Sheet
from winning_tickets.report.style import figure_style


def plotted(maker, table, **settings):
    with figure_style(settings := Figures(**settings)):
        return maker.plot(table, Sheet(settings))


def drawn_texts(figure, monkeypatch):
    """Each with its box. Ticks outside a panel are there too, but are not drawn."""
    drawn, draw = [], Text.draw

    def record(text, renderer):
        draw(text, renderer)
        if text.get_visible() and text.get_text():
            drawn.append((text.get_text(), text.get_window_extent(renderer)))

    with monkeypatch.context() as patch:
        patch.setattr(Text, "draw", record)
        figure.draw_without_rendering()
    return drawn


def faults(figure, texts):
    page = figure.bbox.padded(0.5)
    clipped = [text for text, box in texts if page.count_contains(box.corners()) < 4]
    # A box is a little larger than its ink.
    boxes = [(text, box.padded(-0.5)) for text, box in texts]
    return clipped + [
        (a, b) for (a, one), (b, other) in combinations(boxes, 2) if one.overlaps(other)
    ]
