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

from benchmarks.timing import latencies, race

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


def two_stages(events: pd.DataFrame) -> dict[str, Any]:
    """Two recallers of 50 candidates, and 200 trees that see only their scores and ranks."""
    from implicit.nearest_neighbours import CosineRecommender
    from lightgbm import LGBMRanker
    from rectools.dataset import Dataset
    from rectools.model_selection import LastNSplitter
    from rectools.models import ImplicitItemKNNWrapperModel, PopularModel
    from rectools.models.ranking import CandidateGenerator, CandidateRankingModel, Reranker

    log = events.set_axis(["user_id", "item_id", "datetime"], axis="columns").assign(weight=1.0)
    dataset = Dataset.construct(log.assign(datetime=pd.to_datetime(log["datetime"], unit="s")))
    recallers = PopularModel(), ImplicitItemKNNWrapperModel(CosineRecommender(100))
    reranker = Reranker(LGBMRanker(n_estimators=200, verbosity=-1))
    reranker.prepare_fit_kwargs = lambda table: {  # type: ignore[method-assign]
        "X": (table := table.sort_values("user_id")).drop(columns=["user_id", "item_id", "target"]),
        "y": table["target"],
        "group": table.groupby("user_id").size(),
    }
    generators = [CandidateGenerator(recaller, 50, True, True) for recaller in recallers]
    model = CandidateRankingModel(generators, LastNSplitter(1), reranker).fit(dataset)
    users = log["user_id"].unique()[:20]
    return latencies({"RecTools": (lambda user: model.recommend([user], dataset, 10, True), users)})


if __name__ == "__main__":
    tables = {file.stem: pd.DataFrame(np.load(file)) for file in Path(sys.argv[2]).iterdir()}
    print(json.dumps(globals()[sys.argv[1]](**tables)))
