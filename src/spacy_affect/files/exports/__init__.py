"""Readers for news database exports, which hold many articles. `layouts` lists them."""
