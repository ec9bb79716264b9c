"""Teaching the user's own classes, and sorting files by class."""
