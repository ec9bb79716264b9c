"""Writes resources/examples and resources/example_scenes from their generators: python -m scripts.write_examples"""

import laspy
import numpy as np
from laspy.vlrs.known import WktCoordinateSystemVlr

from pcstudio.formats.crs import wkt_of
from pcstudio.formats.ply import write_ply
from pcstudio.geometry.cloud import Cloud
from pcstudio.geometry.examples import NAMES, generate
from pcstudio.scenes.voxels import cell_numbers
from pcstudio.settings.paths import EXAMPLE_SCENES, EXAMPLES
from synthetic.fixed_scenes import dining_room
from synthetic.outdoors.fixed_scenes import street

for name in NAMES:
    write_ply(EXAMPLES / f"{name}.ply", generate(name))
EXAMPLE_SCENES.mkdir(exist_ok=True)
for name, points, spacing in (("room", dining_room(60_000).points, 0.02), ("street", street().points, 0.15)):
    scene = laspy.create(point_format=6, file_version="1.4")
    scene.header.global_encoding.wkt = True
    scene.header.vlrs.append(WktCoordinateSystemVlr(wkt_of(Cloud(points, unit="m"))))
    scene.header.scales = np.full(3, spacing / 20)
    scene.xyz = points[np.unique(cell_numbers(points, spacing), return_index=True)[1]]
    scene.write(EXAMPLE_SCENES / f"{name}.laz")
