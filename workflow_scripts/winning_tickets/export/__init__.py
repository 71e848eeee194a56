"""Using a finished run: exporting it in each format, its card, and labelling new text."""
