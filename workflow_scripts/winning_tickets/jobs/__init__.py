"""Starting and watching jobs: their folders, logs, progress and costs. Imports no torch."""
