"""Means, confidence intervals and significance tests, with the article as the sampling unit."""
