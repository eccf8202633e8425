"""Stages joined up: fitted on samples, or applied to one image."""
