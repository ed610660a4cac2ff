"""Attributes as scanners really write them: absent, empty, malformed, or inside functional groups."""

import math
import re
from functools import cache
from typing import Any

from pydicom import Dataset, Sequence, uid
from pydicom.multival import MultiValue

from dxreview.examples import Header
lazy from dxreview.flags import load_lexicon
lazy from dxreview.flags.reading import read

# The functional groups of an enhanced object that bear on display. Others, such as references to
# source images and private copies, repeat the same attributes with another meaning.
_GROUPS = (
    "PixelMeasuresSequence",
    "PlanePositionSequence",
    "PlaneOrientationSequence",
    "PatientOrientationInFrameSequence",
    "PixelValueTransformationSequence",
    "FrameVOILUTSequence",
    "FramePixelDataPropertiesSequence",
    "FrameContentSequence",
    "FrameAnatomySequence",
    "CTImageFrameTypeSequence",
    "MRImageFrameTypeSequence",
    "MREchoSequence",
    "MRDiffusionSequence",
)

_CLEAN_PIXEL_DATA = "113101"  # the de-identification option of PS3.15 that removes burned-in text
_MODALITIES = [
    "BMD",
    "CR",
    "CT",
    "DX",
    "ES",
    "GM",
    "IO",
    "IVOCT",
    "IVUS",
    "MG",
    "MR",
    "NM",
    "OCT",
    "OP",
    "OPT",
    "OT",
    "PT",
    "PX",
    "RF",
    "RG",
    "RTIMAGE",
    "SC",
    "SM",
    "US",
    "XA",
    "XC",
]
_VIEWS = [
    "AP",
    "PA",
    "LL",
    "RL",
    "LLD",
    "RLD",
    "LLO",
    "RLO",
    "LAT",
    "LATERAL",
    "OBLIQUE",
    "CC",
    "MLO",
    "ML",
    "LM",
    "LMO",
    "XCCL",
    "XCCM",
]
# What anonymisers write for everyone. Taken for one patient, it would put a whole dataset in one pool.
_PLACEHOLDER = re.compile(
    r"(?:anon(?:ymous|ymi[sz]ed)?|unknown|removed|none|n/?a|patient|[0\W_])*", re.IGNORECASE
)


class Tags:
    """One frame's attributes: its own functional groups, then the shared ones, then the file's."""

    def __init__(self, dataset: Dataset, frame: int = 0) -> None:
        own = (dataset.get("PerFrameFunctionalGroupsSequence") or [])[frame : frame + 1]
        shared = (dataset.get("SharedFunctionalGroupsSequence") or [])[:1]
        self._levels = [
            items[0] for groups in (*own, *shared) for name in _GROUPS if (items := groups.get(name))
        ]
        self._levels.append(dataset)

    def holder(self, *keywords: str) -> Tags:
        """The nearest level that has any of these, for attributes that only make sense together."""
        nearest = Tags(Dataset())
        nearest._levels = [
            level for level in self._levels if any(_values(level, keyword) for keyword in keywords)
        ][:1]
        return nearest

    def values(self, keyword: str) -> list[Any]:
        return next(filter(None, (_values(level, keyword) for level in self._levels)), [])

    def texts(self, keyword: str) -> tuple[str, ...]:
        return tuple(str(value).strip() for value in self.values(keyword))

    def text(self, keyword: str) -> str:
        return "\\".join(self.texts(keyword))

    def code(self, keyword: str) -> str | None:
        text = self.text(keyword).upper()
        return text if re.fullmatch("[A-Z][A-Z0-9_ ]{0,15}", text) else None

    def numbers(self, keyword: str) -> tuple[float, ...]:
        try:
            # Some software writes its locale's decimal comma.
            numbers = tuple(float(text.replace(",", ".")) for text in self.texts(keyword))
        except ValueError:
            return ()
        return numbers if all(map(math.isfinite, numbers)) else ()

    def number(self, keyword: str) -> float | None:
        return next(iter(self.numbers(keyword)), None)


def _values(dataset: Dataset, keyword: str) -> list[Any]:
    try:
        value = dataset.get(keyword)
    except ValueError:  # pydicom parses a value when it is first read
        return []
    if value is None or value == "":
        return []
    return list(value) if isinstance(value, MultiValue | Sequence | list) else [value]


def header_of(tags: Tags) -> Header:
    """Only known terms are kept. Free text in their place could be anything, a name included."""
    sides = (tags.code(name) for name in ("ImageLaterality", "FrameLaterality", "Laterality"))
    modality, part, view = map(tags.code, ("Modality", "BodyPartExamined", "ViewPosition"))
    return Header(
        modality=modality if modality in _MODALITIES else None,
        body_part=part and _anatomy_in(part),
        laterality=next((side for side in sides if side in ("L", "R", "B")), None),
        view=view if view in _VIEWS else None,
        annotated={"YES": True, "NO": False}.get(tags.code("BurnedInAnnotation") or ""),
    )


@cache
def _anatomy_in(part: str) -> str | None:
    words = part.replace("_", " ")
    known = [
        words[term.start : term.end] for term in read(words, load_lexicon()).terms if term.role == "site"
    ]
    return " ".join(known) or None


def hold_reason_of(tags: Tags) -> str | None:
    """Why the pixels may show a patient's name. Scanners rarely say so, so the kind of image decides."""
    annotated = tags.code("BurnedInAnnotation")
    if annotated == "YES":
        return "marked as annotated"
    methods = tags.values("DeidentificationMethodCodeSequence")
    if annotated == "NO" or any(method.get("CodeValue") == _CLEAN_PIXEL_DATA for method in methods):
        return None
    kind = uid.UID(tags.text("SOPClassUID")).name
    if "Ultrasound" in kind or "US Volume" in kind or tags.code("Modality") in ("US", "IVUS"):
        return "ultrasound"
    # Only a secondary capture has a Conversion Type. Some scanners file a dose screen as a slice.
    if "Secondary Capture" in kind or tags.text("ConversionType") or "SCREEN SAVE" in tags.texts("ImageType"):
        return "secondary capture"
    return None


def patient_of(tags: Tags) -> str | None:
    """Whatever best keeps one person's images together when the id was blanked."""
    given = tags.text("PatientID"), tags.text("PatientName").strip("^"), tags.text("StudyInstanceUID")
    return next((text for text in given if not _PLACEHOLDER.fullmatch(text)), None)
