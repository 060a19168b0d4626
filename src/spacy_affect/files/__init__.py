"""Read input files of many formats as records, and write result tables."""
