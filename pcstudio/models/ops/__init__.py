"""The few operations that the networks are written over. Each has a eager form, and tuned ones behind it."""
