"""The terms of an evaluation."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from shortlist.data.ids import each
from shortlist.data.options import Count, Names, Options, Seed
from shortlist.data.splits import Split
from shortlist.engine.document import Document
from shortlist.engine.validation import validated

MAX_K = 10_000


class Protocol(Options):
    split: Split | None = None
    """The default is `time` where the events have times, and else `random`."""
    test: Any = None
    """In place of a split, a table of held-out events. It is read with the options of the config's events."""
    k: Annotated[list[Annotated[int, Field(ge=1, le=MAX_K)]], BeforeValidator(each), Field(min_length=1)] = [10]
    """One cutoff or several. Break-downs and the funnel use the first."""
    threshold: float | None = None
    """The least rating that makes an item relevant. The default is whatever the config counts as liked."""
    candidates: Literal["all", "test"] = "all"
    """Choose from the catalogue, or only from each user's held-out items."""
    request: Literal["user", "item"] = "user"
    """Ask for each user's list, or for the page of the last item that they liked in training."""
    scene: str | None = None
    context: dict[str, Any] = {}
    new_users: bool = True
    """Whether to test the users who have no event in training."""
    repeats: bool = True
    """Whether an item that the user had in training can be relevant."""
    sample: Count | None = None
    """Test only this many users."""
    diversity_by: Names | None = None
    """The attributes that items differ by. The default is their categories or, failing those, who had them."""
    seed: Seed | None = None
    """For the split, the sample and the bootstrap. The default is the first config's."""

    @model_validator(mode="after")
    def _split_or_test(self) -> Self:
        if self.split is not None and self.test is not None:
            raise ValueError("give `split` or `test`, not both")
        return self

    @staticmethod
    def of(options: Mapping[str, Any]) -> "Protocol":
        document = Document({name: value for name, value in options.items() if value is not None})
        protocol = validated(document, (), Protocol, document.content)
        document.raise_problems("the evaluation")
        assert protocol is not None
        return protocol

    @property
    def terms(self) -> dict[str, Any]:
        """As JSON. Of a test table it says only that there is one."""
        split = self.split and self.split.model_dump(mode="json", exclude_unset=True)
        return self.model_dump(mode="json", exclude={"test"}) | {"split": split, "test": self.test is not None}

    def describe(self) -> list[str]:
        relevant = "liked" if self.threshold is None else f"rated {self.threshold:g} or more"
        asked = "a list" if self.request == "user" else "the page of the last item that they liked in training"
        pool = "the whole catalogue" if self.candidates == "all" else "their held-out items alone"
        setting = f", in the scene {self.scene}" * bool(self.scene) + f", with {self.context}" * bool(self.context)
        return [
            f"Relevant: the held-out items that a user {relevant}{'' if self.repeats else ' and had not had before'}.",
            f"Each user asks for {asked}, chosen from {pool}{setting}. An empty list is a miss.",
        ]
