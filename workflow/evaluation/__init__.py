"""Accuracy evaluation, the speed benchmark, and the tables and plots of their results."""
