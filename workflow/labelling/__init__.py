"""Weak labelling with the NRC lexicon and rules, and the training/validation split."""
