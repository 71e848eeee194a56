"""What `import winning_tickets` offers: `load`, `compare` and `cleaner`."""
