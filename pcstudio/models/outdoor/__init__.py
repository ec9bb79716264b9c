"""The classifier for lidar objects, from the air or the ground, which reads metres and up."""
