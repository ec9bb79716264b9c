import sys
from pathlib import Path

from scripts.fit_outdoor.cover import fit_cover
from scripts.fit_outdoor.detector import fit_detector
from scripts.fit_outdoor.model import fit_model
from synthetic.outdoors.traffic import read_meshes

catalogue, tiles, *steps = sys.argv[1:]
meshes = read_meshes(Path(catalogue))
if "cover" in steps or not steps:
    fit_cover(meshes, Path(tiles))
if "model" in steps or not steps:
    fit_model(meshes)
if "detector" in steps or not steps:
    fit_detector(meshes, Path(catalogue), Path(tiles))
