"""Training: data, losses, recipes, the trainer and export. Needs the `train` extra."""
