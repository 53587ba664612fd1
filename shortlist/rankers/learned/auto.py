"""Trees or a blend, whichever is better."""

from functools import partial

import numpy as np

from shortlist.errors import counted
from shortlist.rankers.learned.examples import Part, Ranking, count
from shortlist.rankers.learned.stage import Learned
from shortlist.stages import Ranker, Upstream

_TRIAL_ROWS = 300_000


class Auto(Learned):
    """`learned` or the blend of `weights`, whichever has the better NDCG at 10 on requests that are set aside."""

    serving_options = Ranker.serving_options

    def _rival(self, upstream: Upstream) -> Ranking:
        return partial(self._blended, upstream)

    def _contest(self, parts: list[Part], seed: int) -> tuple[bool, list[str]]:
        """These trees learn from a sample of the other requests, so those that will serve have more to go by."""
        training, exams = [part.training for part in parts if len(part.training.sizes)], [part.exam for part in parts]
        if not training or not count(exams):
            return False, ["there are too few requests to compare it with trees"]
        forest = self._grow(training[:: count(training) // _TRIAL_ROWS + 1], seed)
        requests = sum(part.examined for part in parts)
        learnt = sum(exam.ndcg(forest.scores(np.ascontiguousarray(exam.table.T))) for exam in exams) / requests
        blended = sum(exam.ndcg(exam.rival) for exam in exams) / requests
        figures = f"NDCG is {learnt:.4f} by trees and {blended:.4f} by the blend"
        return learnt > blended, [f"on {counted(requests, 'validation request')}, {figures}"]
