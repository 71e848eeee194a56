"""How much of a pretrained model does a task need?"""

__version__ = "0.5.0"
