"""Aggregation of per-token model outputs into the scores of spans, sentences and texts."""
