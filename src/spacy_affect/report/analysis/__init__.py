"""The statistics and tables of a report, independent of how they are rendered."""
