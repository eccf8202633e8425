"""Parquet and model files, atomic writes and fingerprints."""
