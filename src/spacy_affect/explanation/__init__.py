"""Explanations: the scores of one text with their evidence, for a terminal or as HTML."""
