"""Predictions as pre-labels that labelling tools open for correction. A file a format."""
