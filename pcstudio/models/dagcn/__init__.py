"""Dynamic adaptive graph convolution with multi-layer max pooling (Zhou et al. 2024)."""
