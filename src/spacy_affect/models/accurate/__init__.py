"""The accurate model: roberta-base with our adapter."""
