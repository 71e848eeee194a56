"""What `import winning_tickets` offers: `load` and `compare`."""
