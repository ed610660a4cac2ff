"""What reading a dataset gives, ready to be saved by a job and taken into the database later."""

import hashlib
import hmac
from collections.abc import Callable
from typing import Any, Literal

from pydantic import BaseModel

from dxreview.examples import Header
lazy from dxreview.workspace import Workspace

Split = Literal["train", "valid", "test"]


class Labels(BaseModel):
    """What the tables say about one image."""

    caption: str | None = None
    concepts: tuple[str, ...] | None = None
    credit: dict[str, str] | None = None  # any of article, licence, attribution and link
    truth: dict[str, Any] | None = None

    @property
    def article_links(self) -> list[str]:
        article = (self.credit or {}).get("article")
        return [f"article:{article.upper().removeprefix('PMC')}"] if article else []


class Entry(BaseModel):
    source_id: str
    source_file: str
    image: str
    frames: int = 1
    key_frame: int = 0
    header: Header = Header()
    hold_reason: str | None = None
    # Cases that share a link (patient, series, article or pixels) belong in one pool.
    links: list[str] = []
    split: Split | None = None
    labels: Labels = Labels()


class LooseRow(BaseModel):
    """A table's row whose image is not in the dataset."""

    id: str
    place: str
    labels: Labels


class Manifest(BaseModel):
    source: str
    entries: list[Entry] = []
    loose_rows: list[LooseRow] = []
    # Only a table imported by itself describes earlier imports; another dataset's ids may repeat by chance.
    describes_stored: bool = False
    replaces_concepts: bool = False
    concept_names: dict[str, str] = {}
    skipped: list[str] = []
    remarks: list[str] = []


def patient_key(workspace: Workspace) -> str:
    """A key that a job may hold in memory: it makes patients' pseudonyms and opens nothing else."""
    return workspace.keyed_hash("key for patient pseudonyms")


def pseudonyms(key: str) -> Callable[[str], str]:
    return lambda text: hmac.new(key.encode(), text.encode(), hashlib.sha256).hexdigest()[:32]
