"""Uses the product on an imitation of a GPU, and prints what it saw as JSON. Needs a process of its own."""

import json
import logging
import sys
import warnings
from collections import Counter
from itertools import islice
from pathlib import Path

import numpy as np
import pretend_cuda as gpu
import torch

import pcstudio
from pcstudio.geometry.examples import generate
from pcstudio.geometry.rotation import stand_upright
from pcstudio.jobs.requests import training_job
from pcstudio.models import kernels
from pcstudio.models.card import Preparation
from pcstudio.models.memory import reuse_freed_memory
from pcstudio.models.ops import triton_check
from pcstudio.monitor import Monitor
from pcstudio.settings.names import SHIPPED_MODELS
from pcstudio.tasks import gpu_check
from pcstudio.training.distributed import ProcessGroup
from pcstudio.training.setup import TrainingSetup
from synthetic.fixed_scenes import dining_room
from synthetic.outdoors.fixed_scenes import yard
from tests.datasets.toy import toy_folder

SMALL = {"batch_size": 4, "points": 64, "validation": 0}


def launches(work):
    before = gpu.LAUNCHES[0]
    work()
    return gpu.LAUNCHES[0] - before


def classify(folder):
    """Half of the objects lie on their side, so that some models ask a network which way is up."""
    found = {}
    for name in SHIPPED_MODELS:
        on_cpu, on_gpu = pcstudio.load_model(name, "cpu"), pcstudio.load_model(name, "cuda")
        for model in (on_cpu, on_gpu):  # Sparse clouds, which are quick, are left sparse.
            model.card = model.card.model_copy(update={"preparation": Preparation(fill_to=32)})
        chair, table = (on_cpu.prepare(generate(kind)).points[:96] for kind in ("chair", "table"))
        clouds = [table @ stand_upright("y"), chair]
        got, wanted = (pcstudio.classify(clouds, model, progress=False) for model in (on_gpu, on_cpu))
        counts = [launches(lambda: pcstudio.classify(some, on_gpu)) for some in (clouds[:1], clouds * 16)]  # noqa: B023
        gap = max(abs(a.confidence - b.confidence) + (a.label != b.label) for a, b in zip(got, wanted, strict=True))
        found[name] = {"gap": gap, "launches": counts}
    return found


def steps(folder):
    everything = {"room_scanned": 0.8, "room_classes": ["ball"], "cut": 0.5, "holed": 0.5, "scanned": 0.5}
    found = {}
    for name, changes, bf16 in (
        ("moment", everything | {"weight_averaging": 0.1}, True),
        ("riae", {}, True),
        ("dagcn", {}, False),
        ("dagcn", {"optimiser": "sgd"}, False),
    ):
        torch.cuda.is_bf16_supported = lambda including_emulation=True, bf16=bf16: bf16
        job = training_job(str(folder / "toy"), name, changes=SMALL | changes)
        trainer = TrainingSetup(job, "run", ProcessGroup(gpu.GPU), Monitor()).trainer(True)
        for step, draw in enumerate(trainer.draws(0)):  # The first makes the optimisers' state.
            waits, before = Counter(gpu.WAITS), gpu.LAUNCHES[0]
            trainer.differentiate(draw, step)
            trainer.update(step)
        found[f"{name} {changes.get('optimiser', '')}"] = {
            "waits": gpu.WAITS - waits,
            "launches": gpu.LAUNCHES[0] - before,
        }
    torch.cuda.is_bf16_supported = lambda including_emulation=True: True
    return found


def tasks(folder):
    toy, on_gpu = folder / "toy", {"device": "cuda", "progress": False}
    trained = pcstudio.train(toy, folder / "run", model="dagcn", epochs=1, **SMALL, **on_gpu)
    scores = pcstudio.evaluate(toy, folder / "run", protocols=["z/z"], **on_gpu)
    taught = pcstudio.teach({kind: [generate(kind)] for kind in ("chair", "cone")}, **on_gpu)
    return {
        "devices": [trained.device.type, taught.device.type],
        "evaluated": scores["z/z"].count,
        "taught": taught.predict(generate("cone"))[0].label,
    }


def split(folder):
    found = []
    for points in (dining_room().points[::4], yard("air")[0].points):
        on_cpu = pcstudio.split(points, units="m", device="cpu", progress=False)
        gpu.WAITS.clear()
        on_gpu = pcstudio.split(points, units="m", device="cuda", progress=False)
        used = any("scenes/" in place for place in gpu.WAITS)
        found.append([on_gpu.model, used, bool(np.mean(on_cpu.classes == on_gpu.classes) > 0.99)])
    return found


def full_memory(folder):
    model, found = pcstudio.load_model("moment", "cuda"), {}
    group = model.network.clouds_at_once
    clouds = list(np.random.default_rng(0).normal(size=(2 * group, 64, 3)))
    wanted, layers = model.embed(clouds), model.network.forward_features
    for room in (group, 0):

        def limited(features, room=room):
            if features[0].centres.is_cuda and len(features[0].centres) > room:
                raise torch.OutOfMemoryError("CUDA out of memory")
            return layers(features)

        model.network.forward_features = limited
        found[room] = [float(np.abs(model.embed(clouds) - wanted).max()), model.device.type]
    return found


def doctor(folder):
    def moment(checks):
        return [[one.passed, one.difference is not None] for one in islice(gpu_check.check_gpu("cuda", 4), checks)]

    def miscomputing(name, device):
        model = pcstudio.load_model(name, device)
        model.network.lift[1].weight.data *= -1 if device.type == "cuda" else 1
        return model

    sound, gpu_check.load_model = moment(3), miscomputing
    return sound, moment(2)


def main():
    warnings.simplefilter("ignore")
    logging.disable()
    kernels.require()
    reuse_freed_memory()
    triton_check.installed = lambda: False
    toy_folder((scratch := Path(sys.argv[1])) / "toy", train=4, names=("ball", "plate"))
    with gpu.pretend():
        seen = {part.__name__: part(scratch) for part in (classify, steps, tasks, split, full_memory, doctor)}
    seen["float64"] = [str(op) for op, dtypes in gpu.DTYPES.items() if torch.float64 in dtypes]
    print(json.dumps(seen))
