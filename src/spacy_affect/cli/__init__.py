"""The `affect` command-line interface."""
