"""The model protocol, the registry, and the bundled models."""
