"""Every rule-based check of one caption."""

from collections import Counter
from collections.abc import Iterator, Sequence

from dxreview.flags import content, wording
from dxreview.flags.header import against_header
from dxreview.flags.laterality import wrong_sides
from dxreview.flags.lexicon import Lexicon, load_lexicon
from dxreview.flags.measurement import wrong_sizes
from dxreview.flags.modality import wrong_modality
from dxreview.flags.negation import wrong_presence
from dxreview.flags.reading import Reading, read
from dxreview.flags.report import Flag, Report
lazy from dxreview.examples import Header

_DISPUTES = {"laterality": "side", "negation": "finding", "modality": "modality", "measurement": "size"}


def check(
    reference: str | None,
    candidate: str,
    *,
    header: Header | None = None,
    others: Sequence[str] = (),
    lexicon: Lexicon | None = None,
) -> Report:
    """Flag what is wrong with `candidate`, and say which checks could not run.

    A blank reference is none. `others`, the other candidates for the image, stand in for a missing one.
    """
    lexicon = lexicon or load_lexicon()
    ours = read(candidate, lexicon)
    theirs = read(reference, lexicon) if reference and not reference.isspace() else None
    flags, unchecked = against_header(ours, header, lexicon)
    if theirs:
        contradictions = list(_contradictions(theirs, ours, lexicon))
        denied = {flag.start for flag in contradictions if flag.kind == "negation"}
        differences = content.differences(theirs, ours, lexicon)
        flags = contradictions + flags
        flags += [one for one in differences if one.kind == "missing" or one.start not in denied]
        unchecked = _beyond_reference(theirs, ours, unchecked)
    else:
        unchecked = {"reference": "There is no reference caption to compare the findings with.", **unchecked}
        if peers := [read(other, lexicon) for other in others if other.strip()]:
            flags += _disagreements(peers, ours, lexicon)
        else:
            unchecked["others"] = "There are no other captions of this image to compare with."

    annotated = header.annotated if header else None
    if not annotated and (marks := wording.marks(ours)):
        if annotated is False:
            flags += [
                Flag("annotation", *span, "The image has no arrows, labels or panels.") for span in marks
            ]
        elif theirs is None:
            unchecked["annotation"] = "It is not known whether the image has arrows, labels or panels."
        elif not wording.marks(theirs):
            flags += [
                Flag("annotation", *span, "The reference mentions no arrows, labels or panels.")
                for span in marks
            ]

    flags += content.vague(ours, theirs, lexicon)
    flags += wording.unseeable(ours)
    flags += wording.repetition(ours)
    flags += wording.broken_ending(ours)
    return Report(_in_order(flags), unchecked)


def concepts_in(text: str, lexicon: Lexicon | None = None) -> set[str]:
    """The findings, anatomy and modalities that a text names, whether it affirms or denies them."""
    lexicon = lexicon or load_lexicon()
    names = {
        term.name
        for term in read(text, lexicon).terms
        if term.role in ("finding", "lacking", "site", "modality")
    }
    return {name for name in names if not name.endswith(" sign")}


def _contradictions(theirs: Reading, ours: Reading, lexicon: Lexicon) -> Iterator[Flag]:
    for compare in (wrong_sides, wrong_presence, wrong_modality, wrong_sizes):
        yield from compare(theirs, ours, lexicon)


def _beyond_reference(theirs: Reading, ours: Reading, header_gaps: dict[str, str]) -> dict[str, str]:
    """What the candidate claims and neither the reference nor the header can confirm."""
    unchecked = {}
    if ours.modalities and not theirs.modalities and "modality" in header_gaps:
        unchecked["modality"] = "Neither the reference nor a DICOM header gives the modality."
    if ours.sides and not theirs.sides and "side" in header_gaps:
        unchecked["side"] = "Neither the reference nor a DICOM header gives a side."
    if ours.sizes and not theirs.sizes:
        unchecked["size"] = "The reference gives no measurement."
    return unchecked


def _disagreements(peers: list[Reading], ours: Reading, lexicon: Lexicon) -> Iterator[Flag]:
    """Claims that most of the other captions contradict. Any of them may be the wrong one."""
    votes = Counter(
        claim
        for peer in peers
        for claim in sorted(
            {(flag.start, flag.end, flag.kind) for flag in _contradictions(peer, ours, lexicon)}
        )
    )
    for (start, end, kind), count in votes.items():
        if 2 * count > len(peers):
            who = (
                "The other caption contradicts"
                if len(peers) == 1
                else f"{count} of the {len(peers)} other captions contradict"
            )
            yield Flag("disagreement", start, end, f"{who} this {_DISPUTES[kind]}.")


def _in_order(flags: list[Flag]) -> tuple[Flag, ...]:
    """One flag of a kind for the same words, from first word to last."""
    distinct: dict[object, Flag] = {}
    for flag in flags:
        distinct.setdefault((flag.kind, flag.start, flag.end) if flag.end > flag.start else flag, flag)
    return tuple(sorted(distinct.values(), key=lambda flag: (flag.start, flag.end)))
