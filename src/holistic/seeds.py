"""Randomness keyed on names, so that it survives a change of order, shards or machine."""

import hashlib

import numpy as np


def stable_hash(*keys: object) -> int:
    """A 64-bit hash of the keys' text that is the same in every process."""
    text = "\0".join(map(str, keys)).encode(errors="surrogateescape")
    return int.from_bytes(hashlib.blake2b(text, digest_size=8).digest(), "big")


def generator(*keys: object) -> np.random.Generator:
    """A random generator that depends only on the keys."""
    return np.random.default_rng(stable_hash(*keys))
