"""The middle of the window: the 3D view with its tabs, tools and perturbation controls."""
