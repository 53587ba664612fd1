"""A scene with other weights, or with stages off, on the same states. The model that serves is not touched."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from shortlist.engine.model import Model, Off
from shortlist.engine.state import freeze
from shortlist.engine.steps import Scene
from shortlist.errors import ShortlistError, nearest
from shortlist.rankers.weighted import Weighted


def weights_of(scene: Scene) -> dict[str, float]:
    """Of each signal in the scene's blend. For a ranker that has none, all are equal."""
    blend = Weighted(name="weighted", weights=getattr(scene.rank.stage, "weights", {}))
    row = blend.table(scene.upstream)[0]
    return {name: float(str(weight)) for name, weight in zip(scene.upstream.signals, row, strict=True)}


def previewed(
    model: Model, name: str | None, weights: Mapping[str, float] | None, off: Collection[str]
) -> tuple[Model, Off]:
    """The model to ask, and the steps to switch off in it. With `weights`, a blend takes the place of any ranker."""
    scene, states = model.config.scenes[name], model.states
    steps = {step.address: step for step in (*scene.recall, *scene.filter, *scene.mix)}
    for address in {*off} - steps.keys():
        raise ShortlistError(f"off: the scene has no stage {address!r}; {nearest(address, steps)}")
    if weights is not None:
        fallbacks = scene.upstream.fallbacks
        normalize: Any = getattr(scene.rank.stage, "normalize", "minmax")
        named = {signal: weight for signal, weight in weights.items() if weight or signal not in fallbacks}
        blend = Weighted(
            type="weighted", name="weighted", weights=named, normalize=normalize, when=scene.rank.stage.when
        )
        for option, problem in blend.check_names(scene.upstream.signals):
            raise ShortlistError(f"{option}: {problem}")
        states = {**states, scene.rank.address: freeze(blend.table(scene.upstream))}
        scene = replace(scene, rank=replace(scene.rank, stage=blend))
        model = replace(model, config=replace(model.config, scenes={name: scene}), states=states)
    return model, tuple(steps[address] for address in off)
