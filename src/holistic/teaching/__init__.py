"""Guessed masks for photos that have only clicks, scribbles, boxes, tags or no label."""
