"""Using a finished run: exporting it, and labelling new text."""
