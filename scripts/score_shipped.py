"""Writes `evaluate`'s figures onto a shipped card: python scripts/score_shipped.py MODELNET40 NAME"""

import json
import subprocess
import sys

from pcstudio.models.card import CARD_FILE, Score, model_folder, read_card

dataset, name = sys.argv[1:]
printed = subprocess.check_output([sys.executable, "-m", "pcstudio", "evaluate", dataset, "--model", name, "--json"])
print(printed.decode())
scores = {key: Score.model_validate(score, extra="ignore") for key, score in json.loads(printed).items()}
card = read_card(name).model_copy(update={"scores": scores})
(model_folder(name) / CARD_FILE).write_text(card.model_dump_json(indent=2), "utf-8")
