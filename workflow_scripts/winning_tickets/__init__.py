"""How much of a pretrained model does a task need?

`load` opens the results of a study, and `compare` is its paired test. docs/python.md has examples.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.11.0"
__all__ = ["Context", "Results", "cleaner", "compare", "load"]

if TYPE_CHECKING:
    from winning_tickets.api.cleaning import cleaner
    from winning_tickets.api.comparing import compare
    from winning_tickets.api.results import Results, load
    from winning_tickets.pruning.criteria import Context

_MODULES = {"cleaner": "api.cleaning", "compare": "api.comparing", "Context": "pruning.criteria"}


def __getattr__(name: str) -> Any:
    """Imports on first use, since every command and job loads this package, and few need pandas."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES.get(name, 'api.results')}"), name)
