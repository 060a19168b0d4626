"""Loaders for the public data sets and news corpora used in training and evaluation."""
