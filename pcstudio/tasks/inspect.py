"""An object aligned, rebuilt and drawn, as the auto-encoder's paper shows it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pcstudio.formats.output import atomic_write
from pcstudio.formats.ply import write_ply
from pcstudio.geometry.align import align, pca_frame, project_views
from pcstudio.geometry.cloud import Cloud
from pcstudio.geometry.prepare import PreparedCloud
from pcstudio.models.card import autoencoder_for, require_unused
from pcstudio.models.inspect import rebuild
from pcstudio.models.model import Model
from pcstudio.settings.names import DEFAULT_MODEL
from pcstudio.tasks.inputs import CloudInput, ModelInput, as_model, load_cloud


@dataclass(frozen=True, eq=False)
class Inspected:
    """Both clouds lie in the object's PCA frame, in the unit ball. Views are top, side and front, from 0 to 1."""

    aligned: np.ndarray
    """(n, 3): the points that the model read."""
    rebuilt: np.ndarray
    """(m, 3): what the decoder makes of the object's code."""
    projected_views: np.ndarray
    """(3, 64, 64) projections of `aligned`, with row 0 at the bottom."""
    generated_views: np.ndarray
    """(3, 64, 64), drawn by the decoder."""
    rotation: np.ndarray
    """`points @ rotation.T` turns the file's frame into the PCA frame."""
    stable: bool
    """False where two axes are nearly as long, so that another scan of the object may be aligned otherwise."""

    def save(self, folder: str | Path) -> None:
        """Writes aligned.ply, rebuilt.ply and views.png, projected above generated, into a new or empty folder."""
        from PIL import Image

        require_unused(folder := Path(folder))
        for name, points in (("aligned", self.aligned), ("rebuilt", self.rebuilt)):
            write_ply(folder / f"{name}.ply", Cloud(points.astype(float)))
        sheet = np.block([list(views[:, ::-1]) for views in (self.projected_views, self.generated_views)])
        with atomic_write(folder / "views.png") as draft:
            Image.fromarray((255 * (1 - sheet)).round().astype(np.uint8)).save(draft)


def inspect(source: CloudInput, model: ModelInput = DEFAULT_MODEL, *, device: str = "auto") -> Inspected:
    """Looks at one file, cloud or array. Unless `model` is an auto-encoder, the shipped one does the work."""
    if not isinstance(model, Model):
        model = autoencoder_for(str(model))
    elif model.card.traits.supervised:
        model = autoencoder_for(DEFAULT_MODEL)
    autoencoder = as_model(model, device)
    return inspect_prepared(autoencoder, autoencoder.prepare(load_cloud(source)))


def inspect_prepared(autoencoder: Model, cloud: PreparedCloud) -> Inspected:
    """For a cloud that is prepared already, and perhaps turned or damaged since."""
    aligned, (rebuilt, generated) = align(cloud.points), rebuild(autoencoder, cloud)
    return Inspected(aligned, rebuilt, project_views(aligned), generated, *pca_frame(cloud.points))
