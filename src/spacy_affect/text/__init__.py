"""Tokenization, sentences, markup, language, quotations and terms, independent of any model."""
