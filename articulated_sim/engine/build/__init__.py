"""From a `Model` to tables."""
