"""The contracts between the engine and its stages: all that a plugin needs to import."""

from shortlist.data.conditions import Condition
from shortlist.data.data import Data
from shortlist.data.events import Events
from shortlist.data.options import Count, Duration, IdList
from shortlist.data.programs import Match
from shortlist.kernels.rows import Ragged, Rows
from shortlist.stages.batch import Batch, Candidates, Signals
from shortlist.stages.constraints import Cap, Constraint, Floor, Pin, Position, Repel, Scale
from shortlist.stages.gate import Gate, Mask, Selection
from shortlist.stages.selecting import Selected, Selecting
from shortlist.stages.stage import Filter, Problems, Ranker, Recaller, Relating, Rule, Signal, Stage, Upstream
from shortlist.stages.update import Update

__all__ = [
    "Batch",
    "Candidates",
    "Cap",
    "Condition",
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
    "Match",
    "Pin",
    "Position",
    "Problems",
    "Ragged",
    "Ranker",
    "Recaller",
    "Relating",
    "Repel",
    "Rows",
    "Rule",
    "Scale",
    "Selected",
    "Selecting",
    "Selection",
    "Signal",
    "Signals",
    "Stage",
    "Update",
    "Upstream",
]
