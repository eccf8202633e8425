"""Holistic scene understanding."""
