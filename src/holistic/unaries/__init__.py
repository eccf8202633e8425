"""Class scores for pixels and regions."""
