"""The spaCy components and the `._.affect` extension."""
