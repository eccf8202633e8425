"""Descriptors of an image that know nothing of its labels."""
