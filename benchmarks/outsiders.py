"""The peers that need an environment of their own. Run as a module there, this prints their seconds as JSON."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.timing import race

ROOT = Path(__file__).parents[1]


def timed_outside(job: str, **frames: pd.DataFrame) -> dict[str, Any]:
    """Run one of this module's functions under $PEERS_PYTHON, on frames of numbers."""
    python = os.environ.get("PEERS_PYTHON", ROOT / ".venv-peers/bin/python")
    with tempfile.TemporaryDirectory() as folder:
        for name, frame in frames.items():
            np.save(Path(folder) / name, frame.to_records(index=False))
        done = subprocess.run([python, "-m", __name__, job, folder], cwd=ROOT, check=True, stdout=subprocess.PIPE)
    return json.loads(done.stdout.splitlines()[-1])


def scoring(lists: pd.DataFrame, test: pd.DataFrame) -> dict[str, Any]:
    """The making of ranx's own structures is not timed."""
    import ranx
    from rectools import metrics

    kinds = metrics.NDCG, metrics.Precision, metrics.Recall, metrics.HitRate, metrics.MAP, metrics.MRR
    frames = [frame.rename(columns={"user": "user_id", "item": "item_id"}) for frame in (lists, test)]
    run, qrels = (frame.astype({"user": str, "item": str}) for frame in (lists, test))
    run = ranx.Run.from_df(run.assign(score=1 / run["rank"]), "user", "item")
    qrels = ranx.Qrels.from_df(qrels.assign(score=1), "user", "item")
    names = [f"{name}@10" for name in ("ndcg", "precision", "recall", "hit_rate", "map", "mrr")]
    return race(
        {
            "RecTools": lambda: metrics.calc_metrics({kind.__name__: kind(10) for kind in kinds}, *frames),
            "ranx": lambda: ranx.evaluate(qrels, run, names, save_results_in_run=False),
        }
    )


if __name__ == "__main__":
    tables = {file.stem: pd.DataFrame(np.load(file)) for file in Path(sys.argv[2]).iterdir()}
    print(json.dumps(globals()[sys.argv[1]](**tables)))
