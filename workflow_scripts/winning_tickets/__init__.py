"""How much of a pretrained model does a task need?"""

__version__ = "0.4.0"
