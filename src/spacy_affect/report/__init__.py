"""The `affect report` pipeline: input rows to `corpus`, `analysis`, `findings` and `page`."""
