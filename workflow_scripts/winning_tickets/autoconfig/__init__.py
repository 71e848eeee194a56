"""What `init` and `shrink` make of the user's files and model: a config that suits them."""
