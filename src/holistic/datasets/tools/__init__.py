"""The files of labelling tools. Each reader turns one format into drawings."""
