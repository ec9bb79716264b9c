"""Generated towns, woods and streets, and the lidar that scans them: what the outdoor networks learn from."""
