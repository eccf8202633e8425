"""Candidate boxes and their shape masks."""
