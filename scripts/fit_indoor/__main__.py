import sys
from pathlib import Path

from scripts.fit_indoor.model import fit_model
from scripts.fit_indoor.splitter import fit_splitter
from scripts.fit_indoor.stock import Stock

modelnet, catalogue, work, *steps = sys.argv[1:]
stock = Stock(Path(modelnet), Path(catalogue), Path(work))
for step in steps or ("splitter", "model"):
    {"splitter": fit_splitter, "model": fit_model}[step](stock)
