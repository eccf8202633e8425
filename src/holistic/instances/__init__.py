"""Each object on its own: the truth, and how pixels are grouped into instances."""
