"""The contracts between the engine and its stages: all that a plugin needs to import."""

from shortlist.data.data import Data
from shortlist.data.events import Events
from shortlist.data.options import Count, Duration, IdList
from shortlist.kernels.rows import Ragged, Rows
from shortlist.stages.batch import Batch, Candidates, Signals
from shortlist.stages.constraints import Cap, Constraint, Floor, Pin, Position, Repel, Scale
from shortlist.stages.gate import Gate, Mask, Selection
from shortlist.stages.stage import Filter, Problems, Ranker, Recaller, Rule, Signal, Stage, Upstream

__all__ = [
    "Batch",
    "Candidates",
    "Cap",
    "Constraint",
    "Count",
    "Data",
    "Duration",
    "Events",
    "Filter",
    "Floor",
    "Gate",
    "IdList",
    "Mask",
    "Pin",
    "Position",
    "Problems",
    "Ragged",
    "Ranker",
    "Recaller",
    "Repel",
    "Rows",
    "Rule",
    "Scale",
    "Selection",
    "Signal",
    "Signals",
    "Stage",
    "Upstream",
]
