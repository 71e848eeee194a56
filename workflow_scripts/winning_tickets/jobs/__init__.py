"""Jobs: what they ask for, how they fare and what they leave. Imports no torch or pandas."""
