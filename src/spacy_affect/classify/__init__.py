"""Trains, applies and evaluates text classifiers on a user's labelled data."""
