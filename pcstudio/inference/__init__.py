"""The inference process: it answers the window's requests, so that the window computes nothing heavy."""
