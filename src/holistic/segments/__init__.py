"""Boundary maps and the nested regions cut from them."""
