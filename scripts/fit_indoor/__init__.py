"""Fits the room network in resources/scenes, and the `indoor` model, on generated rooms.

    python -m scripts.fit_indoor MODELNET40_FOLDER CATALOGUE_FOLDER WORK_FOLDER [splitter] [model]

The rooms, and what is measured of them, are kept in WORK_FOLDER for the next run.
"""
