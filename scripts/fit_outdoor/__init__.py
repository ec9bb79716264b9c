"""Fits the networks that find outdoor scenes and class their points, and the `outdoor` model: 20 minutes on one core.

python -m scripts.fit_outdoor CATALOGUE_FOLDER TILES_FOLDER [cover] [model] [detector]
"""
