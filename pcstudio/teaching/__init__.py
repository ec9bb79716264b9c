"""Fitting a head for the user's own classes on another model's embeddings."""
