"""Raw formats to one canonical set of tables, and the demo generator."""
