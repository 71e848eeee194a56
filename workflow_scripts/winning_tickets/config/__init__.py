"""The typed settings of a study and of a cluster, and how they are read and checked."""
