"""The dense head: a small convolutional network that answers at every pixel."""
