"""Ten examples a class, ten draws, scored on the test split: python scripts/measure_teaching.py DATASET [MODEL]"""

import sys
from functools import cache

import numpy as np

import pcstudio
from pcstudio.datasets.layouts import list_dataset, locate
from pcstudio.models import kernels
from pcstudio.models.network import NetworkOutput
from pcstudio.monitor import Monitor
from pcstudio.teaching.examples import Example, Features, backbone_of, describe
from pcstudio.teaching.fit import teach

EXAMPLES = DRAWS = 10
WAYS = {"shape alone": (False, False), "default": (False, None), "with --up": (True, None)}


def main(dataset: str, name: str = "moment") -> None:
    kernels.require()
    model, listing = pcstudio.load_model(name), list_dataset(locate(dataset))
    train, test = ([item for item in listing.items if item.split == split] for split in ("train", "test"))
    backbone, monitor = backbone_of(model), Monitor()
    examples = {
        item: Example(cache(lambda item=item: model.prepare(listing.read(item))), listing.up) for item in listing.items
    }
    tests = {
        told: describe(backbone, [examples[item] for item in test], told, False, monitor) for told in (False, True)
    }
    truth = np.array([listing.classes.index(item.label) for item in test])

    results: dict[str, list] = {way: [] for way in WAYS}
    for seed in range(DRAWS):
        shuffled = [train[index] for index in np.random.default_rng(seed).permutation(len(train))]
        drawn = [item for label in listing.classes for item in [i for i in shuffled if i.label == label][:EXAMPLES]]
        chosen = [examples[item] for item in drawn]
        any_pose, upright = (describe(backbone, chosen, told, True, monitor) for told in (False, True))
        for way, (told, size) in WAYS.items():
            result = teach(model, [item.label for item in drawn], any_pose, upright if told else None, size=size)
            embeddings, measures = Features(*(part[:, 0] for part in tests[result.cues.up]))
            answers = result.model.answer_from(NetworkOutput(None, embeddings, None), measures)
            accuracy = np.mean(np.bincount(truth, answers.probabilities.argmax(1) == truth) / np.bincount(truth))
            confidence = answers.probabilities.max(1).mean()
            results[way].append((accuracy, result.accuracies[result.cues], confidence, answers.unsure.mean()))
    for way, rows in results.items():
        summary = "class mean {:.1%}, cross-validated {:.1%}, confidence {:.1%}, unsure {:.1%}"
        print(f"{way}: {summary.format(*np.mean(rows, 0))}, spread over draws {np.std(rows, 0)[0]:.1%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
