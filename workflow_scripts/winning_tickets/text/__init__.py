"""Cleaning text."""
