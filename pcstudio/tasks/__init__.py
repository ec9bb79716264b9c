"""What pcstudio does, each written once: the Python API, which the command line and the window also call."""
