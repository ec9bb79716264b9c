"""Maps and groups of embeddings."""
