"""The `holistic` command."""
