"""Loading and running exported models, and the shipped weights."""
