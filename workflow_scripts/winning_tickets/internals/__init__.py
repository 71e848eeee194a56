"""Every use of another library's private or undocumented API.

`tests/test_internals.py` fails when one of them moves, and ruff refuses private names elsewhere.
"""
