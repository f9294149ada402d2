"""A model fitted to a log of a real machine, and a motion that makes such a log tell the most."""
