"""The classifier for scanned furniture, which reads metres, up, and an object's place in its room."""
