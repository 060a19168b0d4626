"""Downloading articles from NewsAPI, feeds and web pages into a JSON Lines store."""
