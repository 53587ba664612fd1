"""What a report says."""

import math
from collections.abc import Iterator, Sequence
from functools import partial

from shortlist.errors import counted
from shortlist.evaluation import plots
from shortlist.evaluation.funnel import DISPLACED, OUTRANKED, PAGE, SHOWN, UNLISTED, UNRECALLED
from shortlist.evaluation.layout import Section
from shortlist.evaluation.measuring import VARIETY
from shortlist.evaluation.report import Report
from shortlist.evaluation.scores import Scores
from shortlist.metrics.ranking import ACCURACY

_LOSSES = {
    UNLISTED: "are not in the catalogue that training knows",
    PAGE: "are the item of the page",
    UNRECALLED: "are never recalled, so add a recaller or raise a `limit`",
}


def report_sections(report: Report) -> Iterator[Section]:
    pipelines, k, size = report.pipelines, report.terms["k"][0], report.profile
    failures = [f"{name} could not run: {reason}" for name, reason in report.failures.items()]
    yield Section("Protocol", [*report.protocol, *(f"Note: {note}" for note in report.notes), *failures])
    yield _accuracy(report, k)
    for other in report.terms["k"][1:]:
        yield Section(f"Accuracy at {other}", table=_metrics(pipelines, {name: f"{name}@{other}" for name in ACCURACY}))
    if any("rmse" in scores.metrics for scores in pipelines):
        rated = [scores for scores in pipelines if "rmse" in scores.metrics]
        yield Section("Predicted ratings", table=_metrics(rated, {"rmse": "rmse", "mae": "mae"}))
    columns = {name: f"{name}@{k}" for name in VARIETY}
    columns |= {"short lists": "short_lists", "fit s": "fit_seconds", "latency ms": "latency_ms"}
    plot = partial(plots.trade_off, pipelines, k)
    yield Section(f"Variety at {k}, and speed", table=_metrics(pipelines, columns), plot=plot)
    segments = [name for name, values in pipelines[0].segments.items() if not math.isnan(values[report.headline])]
    rows = [[one.name, *(number(one.segments[name][report.headline]) for name in segments)] for one in pipelines]
    yield Section(f"NDCG at {k} by segment", table=[["pipeline", *segments], *rows])
    yield from _funnel(pipelines[:-1], k)
    log = f"{counted(size['events'], 'event')}, {counted(size['users'], 'user')} and {counted(size['items'], 'item')}."
    yield Section("Data", [log], plot=partial(plots.profile, size), in_text=False)
    provenance = report.provenance
    lines = [
        f"Seed {provenance['seed']}. " + ", ".join(f"{name} {found}" for name, found in provenance["versions"].items()),
        *(f"Checksum of the {name}: {checksum}" for name, checksum in provenance["checksums"].items()),
    ]
    yield Section("Provenance", lines, in_text=False)


def number(value: float, sign: str = "") -> str:
    return "" if math.isnan(value) else f"{value:{sign}.4f}" if abs(value) < 10 else f"{value:{sign},.1f}"


def _metrics(pipelines: list[Scores], columns: dict[str, str]) -> list[list[str]]:
    rows = ([one.name, *(number(one.metrics[name]) for name in columns.values())] for one in pipelines)
    return [["pipeline", *columns], *rows]


def _accuracy(report: Report, k: int) -> Section:
    (first, *_), headline = report.pipelines, report.headline
    table, sentences = _metrics(report.pipelines, {name: f"{name}@{k}" for name in ACCURACY}), []
    if headline in first.intervals:
        table[0][2:2] = ["95% interval", "p"]
        sentences = [f"p: how often chance alone would make NDCG differ this much from that of {first.name}."]
        for row, scores in zip(table[1:], report.pipelines, strict=True):
            p = "" if scores is first else f"{max(scores.against(first, headline).p, 0.001):.3f}"
            row[2:2] = [" to ".join(map(number, scores.intervals[headline])), p.replace("0.001", "≤0.001")]
    return Section(f"Accuracy at {k}", sentences, table, plot=partial(plots.accuracy, report.pipelines, k))


def _funnel(pipelines: list[Scores], k: int) -> Iterator[Section]:
    def percent(share: float) -> str:
        return f"{share:.1%}"

    fates = [fate for fate in plots.fates(pipelines) if fate != SHOWN]
    rows = [
        [
            one.name,
            *(percent(one.funnel["fates"].get(fate, 0)) for fate in (*fates, SHOWN)),
            number(one.funnel["ceiling"][f"ndcg@{k}"]),
        ]
        for one in pipelines
    ]
    table: Sequence[Sequence[str]] = [["pipeline", *fates, SHOWN, f"best ndcg@{k} of the candidates"], *rows]
    if len(pipelines) <= len(fates):
        table = list(zip(*table, strict=True))
    yield Section(
        "Where the relevant items go", [_advice(pipelines[0], k)], table, plot=partial(plots.funnel, pipelines)
    )
    rows = [
        [one.name, name, percent(found["recall"]), percent(found["alone"])]
        for one in pipelines
        for name, found in one.funnel["recallers"].items()
        if len(one.funnel["recallers"]) > 1
    ]
    if rows:
        headings = ["pipeline", "recaller", "finds", "finds alone"]
        yield Section("The relevant items that each recaller finds", table=[headings, *rows], labels=2)
    names = ("ndcg", "recall", "diversity", "novelty", "coverage")
    rows = [
        [one.name, address, *(number(changes[f"{name}@{k}"], "+") for name in names)]
        for one in pipelines
        for address, changes in one.funnel["rules"].items()
    ]
    if rows:
        yield Section(f"What each mix rule changes at {k}", table=[["pipeline", "rule", *names], *rows], labels=2)


def _advice(scores: Scores, k: int) -> str:
    """Of an NDCG of 1, some is lost before the ranker and some from there on."""
    fates, ceiling, reached = scores.funnel["fates"], scores.funnel["ceiling"][f"ndcg@{k}"], scores.metrics[f"ndcg@{k}"]
    facts = f"The candidates of {scores.name} allow an NDCG of {ceiling:.3f}, and it reaches {reached:.3f}."
    if reached == 1:
        return facts
    if ceiling - reached > 1 - ceiling:
        culprit = "the mix rules" if fates[DISPLACED] > fates[OUTRANKED] else "the ranker"
        return f"{facts} Most of the gap to 1 lies in their order, so look at {culprit}."
    fate = max((fate for fate in fates if fate not in (OUTRANKED, DISPLACED, SHOWN)), key=fates.get)
    loss = _LOSSES.get(fate, f"are removed by {fate}")
    return f"{facts} Most of the gap to 1 opens before ranking: {fates[fate]:.0%} of the relevant items {loss}."
