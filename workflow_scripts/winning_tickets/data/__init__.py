"""Reading a raw file, and splitting its rows."""
