"""`winning-tickets init FILE`: a first config that suits the file and the model."""
