"""Typed settings: how they are read and checked, and those that stages are made of."""
