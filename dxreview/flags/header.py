"""Checks of a caption against the DICOM header."""

from collections.abc import Iterator

from dxreview.flags.claims import APART, DIRECTION
from dxreview.flags.laterality import SIDE_WORDS
from dxreview.flags.lexicon import Lexicon
from dxreview.flags.modality import own_modalities
from dxreview.flags.reading import Reading, read
from dxreview.flags.report import Flag
lazy from dxreview.examples import Header

_SIDES = {"L": "left", "R": "right", "B": "both"}


def against_header(
    candidate: Reading, header: Header | None, lexicon: Lexicon
) -> tuple[list[Flag], dict[str, str]]:
    """The flags, and the checks that the header cannot support."""
    if header is None:
        return [], dict(_NO_HEADER)
    code, part, side = (
        (tag or "").strip().upper() for tag in (header.modality, header.body_part, header.laterality)
    )
    flags: list[Flag] = []
    unchecked = {}
    if code and any(code in codes for codes in lexicon.dicom.values()):
        flags += _modality(candidate, code, lexicon)
    else:
        unchecked["modality"] = _why("modality", code)
    if part and (regions := _regions(read(part.replace("_", " "), lexicon).sites, lexicon)):
        flags += _body_part(candidate, part, regions, lexicon)
    else:
        unchecked["body_part"] = _why("body part", part)
    if side in _SIDES:
        flags += _side(candidate, _SIDES[side])
    else:
        unchecked["side"] = _why("side", side)
    return flags, unchecked


def _why(tag: str, value: str) -> str:
    if value:
        return f"The DICOM header gives the {tag} as {value}, which the lexicon does not know."
    return f"No DICOM header gives the {tag}."


_NO_HEADER = {check: _why(check.replace("_", " "), "") for check in ("modality", "body_part", "side")}


def _modality(candidate: Reading, code: str, lexicon: Lexicon) -> Iterator[Flag]:
    terms = own_modalities(candidate, lexicon) if candidate.modalities or not candidate.in_passing else []
    codes = {code for term in terms for code in _codes(term.name, lexicon)}
    if any(term.name == "angiography" for term in terms):
        codes |= {"CT", "MR"}
    if codes and code not in codes:
        said = candidate.quote(terms[0].start, terms[0].end)
        yield Flag(
            "modality",
            terms[0].start,
            terms[0].end,
            f"The DICOM header gives the modality as {code}, not {said}.",
        )


def _codes(name: str, lexicon: Lexicon) -> set[str]:
    """A modality's own DICOM codes, or else those of the nearest entries above it."""
    codes, pending, seen = set(), [name, *lexicon.suggests[name]], set()
    while pending:
        entry = pending.pop()
        seen.add(entry)
        codes.update(lexicon.dicom[entry])
        if not lexicon.dicom[entry]:
            pending += [parent for parent in lexicon.modalities.parents[entry] if parent not in seen]
    return codes


def _regions(sites: set[str], lexicon: Lexicon) -> set[str]:
    return lexicon.regions.keys() & lexicon.sites.lines(sites)


def _body_part(candidate: Reading, part: str, regions: set[str], lexicon: Lexicon) -> Iterator[Flag]:
    """Flag a caption none of whose sites lies in the imaged region or next to it."""
    in_view = regions.union(*[lexicon.regions[region] for region in regions])
    located = [
        (term, found)
        for term in candidate.terms
        if term.role == "site" and (found := _regions({term.name}, lexicon))
    ]
    if located and not any(found & in_view for _, found in located):
        term = located[0][0]
        said = candidate.quote(term.start, term.end)
        yield Flag(
            "body_part", term.start, term.end, f"The DICOM header gives the body part as {part}, not {said}."
        )


def _side(candidate: Reading, side: str) -> Iterator[Flag]:
    """An image of both sides can show a finding on either."""
    if side != "both" and all(claim.side != side for claim in candidate.sides):
        for claim in candidate.sides:
            if claim.subject in APART or DIRECTION in claim.subject.details:
                continue
            if claim.side in ("left", "right") or (claim.side == "both" and not claim.subject.details):
                reason = f"The DICOM header gives the side as {side}, not {SIDE_WORDS[claim.side]}."
                yield Flag("laterality", claim.start, claim.end, reason)
