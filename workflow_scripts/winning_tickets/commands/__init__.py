"""One module for each command of `winning-tickets`. They import torch and pandas only on use."""
