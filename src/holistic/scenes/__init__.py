"""Scores for a whole image: its scene, and the classes present in it."""
