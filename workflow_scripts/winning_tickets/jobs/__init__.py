"""Job management: resource requests, logs, locks and status. Imports no torch or pandas."""
