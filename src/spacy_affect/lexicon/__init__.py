"""User-defined terms with valences and affects, which apply to any model."""
