"""What a method is given, and what it gives back."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from dxreview.examples import Example, Header
from dxreview.pictures import Picture
from dxreview.profiles import Profile
lazy from dxreview.models.scorer import ImageTextScorer, load_scorer


@dataclass(frozen=True)
class Subject:
    """An image to caption. Its reference is left out, so that no method can read it."""

    picture: Picture
    header: Header | None = None
    groups: frozenset[str] = frozenset()  # of the workspace's cases that share its patient, article or pixels


@dataclass(frozen=True)
class Captions:
    plain: str
    reranked: str | None = None  # the scorer's pick among the candidates, if the method reranks


# One result for each subject, in order, and the same whatever other subjects come with it.
Writer = Callable[[Sequence[Subject]], Iterator[Captions]]


@dataclass(frozen=True)
class Tools:
    """Plain data until `scorer` is read, so it can be handed to another process."""

    profile: Profile
    images: Path
    cache: Path
    lexicon: Path  # the workspace's additions; the file need not exist
    model: Path | None = None  # the folder of the model that the method rests on
    scorer_folder: Path | None = None
    rerank: bool = False
    train: Sequence[Example] = ()  # the captioned train pool, if the method needs it

    @cached_property
    def scorer(self) -> ImageTextScorer:
        return load_scorer(self.profile, self.scorer_folder, self.cache)
