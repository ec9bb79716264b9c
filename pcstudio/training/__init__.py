"""Training a network: its data, augmentation, optimisers, loop and checkpoints."""
