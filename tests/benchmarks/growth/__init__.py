"""The cases of `make bench ARGS=growth`. Each can be built at any size, and knows what must be found in it."""
