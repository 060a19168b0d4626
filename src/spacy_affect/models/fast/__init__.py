"""The fast model: word vectors and a small convolutional network."""
