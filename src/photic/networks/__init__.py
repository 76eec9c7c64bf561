"""The networks, as PyTorch modules. Needs the `train` extra."""
