"""Conversion of input rows to articles: grouping, dates, deduplication and boilerplate."""
