"""What the inference process does for each request."""
