"""One captioner under several instructions, as in the thesis's figure 5.2, but scored over many images."""

import random
from collections.abc import Sequence
from statistics import fmean

import numpy as np
from pydantic import BaseModel
from tqdm import tqdm

from dxreview.datasets.cases import examples
from dxreview.errors import InputError
from dxreview.imaging.store import ImageStore
from dxreview.jobs.inventory import Inventory
from dxreview.metrics.intervals import bootstrap_intervals
from dxreview.metrics.words import distinct_share, rouge1_and_gain
from dxreview.profiles import INSTRUCTIONS
from dxreview.sections import Section
from dxreview.workspace import Workspace
lazy from dxreview.models.captioner import Captioner, CaptionerCard
lazy from dxreview.models.captioning import write_captions
lazy from dxreview.models.saving import read_card


class Outcome(BaseModel):
    instruction: str
    text: str
    rouge1: float
    # Of ROUGE-1 from the first instruction's, image by image, with its 95% interval.
    difference: tuple[float, float, float]
    image_gain: float
    distinct: float
    words: float
    example: str


class Comparison(BaseModel):
    model: str
    trained_with: str | None  # None for a model as it was published
    images: int
    example_reference: str
    outcomes: list[Outcome]


def compare_instructions(
    workspace: Workspace, method: str | None, instructions: Sequence[str], limit: int
) -> Comparison:
    """On the validation pool, since choosing an instruction is tuning."""
    with workspace.db.read() as connection:
        inventory = Inventory.take(workspace, connection)
        cases = examples(connection, "validation", captioned=True)
    model = inventory.captioner_named(method) if method else inventory.newest("sft")
    profile = inventory.profile_for(model, None)
    if model is None and profile.captioner.kind == "assembled":
        raise InputError(
            "This profile's captioner writes nothing until it is trained. Run `dxreview train sft`."
        )
    if profile.captioner.kind == "blip":
        raise InputError(f"{profile.captioner.title} reads no instruction. Name another model with --method.")
    if len(cases) < 2:
        raise InputError(
            "The validation pool needs two captioned images. Add some with `dxreview import PATH`."
        )
    if not all(instruction.strip() for instruction in instructions):
        raise InputError("An instruction is blank. To give the model none, name the preset `none`.")

    folder = workspace.run_folder(model.id).model if model else None
    cases = random.Random(workspace.settings.seed).sample(cases, min(limit, len(cases)))
    pictures = [ImageStore(workspace.images).picture(case.image, case.frame) for case in cases]
    references = [case.caption or "" for case in cases]

    def captions_under(instruction: str) -> list[str]:
        if folder:
            captioner = Captioner.load(folder, profile.decoding, workspace.cache, instruction=instruction)
        else:
            settings = profile.captioner.model_copy(update={"instruction": instruction, "vocabulary": "full"})
            captioner = Captioner(CaptionerCard(settings=settings), profile.decoding, workspace.cache)
        written = tqdm(
            write_captions(captioner, pictures), instruction[:20], len(cases), leave=False, disable=None
        )
        return [captions.plain for captions in written]

    written = [captions_under(instruction) for instruction in instructions]
    first = rouge1_and_gain(written[0], references)[0]
    return Comparison(
        model=model.name if model else profile.captioner.title,
        trained_with=read_card(folder, "captioner", CaptionerCard).settings.instruction if folder else None,
        images=len(cases),
        example_reference=references[0],
        outcomes=[_outcome(*each, references, first) for each in zip(instructions, written, strict=True)],
    )


def as_section(comparison: Comparison) -> Section:
    trained = comparison.trained_with
    return Section(
        f"{comparison.model} on {comparison.images:,} validation images",
        columns=[
            "Instruction",
            "ROUGE-1",
            "Against the first (95%)",
            "Image gain",
            "Distinct",
            "Words",
            "Example",
        ],
        rows=[
            [
                each.instruction,
                f"{each.rouge1:.3f}",
                "{:+.3f} ({:+.3f} to {:+.3f})".format(*each.difference) if place else None,
                f"{each.image_gain:.3f}",
                f"{each.distinct:.0%}",
                f"{each.words:.1f}",
                each.example,
            ]
            for place, each in enumerate(comparison.outcomes)
        ],
        note=f"The example's reference: {comparison.example_reference}"
        + (
            f"\nThis model was trained with {trained!r}, which favours that one. To compare training with "
            "another, run `dxreview train sft --instruction NAME`."
            if trained
            else ""
        ),
    )


def _outcome(instruction: str, captions: list[str], references: list[str], first: np.ndarray) -> Outcome:
    rouge1, gain = rouge1_and_gain(captions, references)
    differences = rouge1 - first
    return Outcome(
        instruction=instruction,
        text=INSTRUCTIONS.get(instruction, instruction),
        difference=(differences.mean(), *bootstrap_intervals({"rouge1": differences})["rouge1"]),
        example=captions[0],
        rouge1=rouge1.mean(),
        image_gain=gain.mean(),
        distinct=distinct_share(captions),
        words=fmean(len(caption.split()) for caption in captions),
    )
