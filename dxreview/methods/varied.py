"""A sample that says more than the model's usual caption.

A reward can learn only about what raters have seen, and the other methods all write nearly the likeliest
caption. Mixer draws from the same samples, so answers about them bear on what it can learn.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from dxreview.methods.writing import Captions, Tools, Writer
from dxreview.metrics.words import occurrences
from dxreview.models.captioning import BATCH, fits, load_captioner, sample_captions
from dxreview.models.memory import in_batches_that_fit
from dxreview.pictures import Picture

SAMPLES = 8
KEPT = 4  # by the scorer, since an unusual caption is often just a wrong one


def load(tools: Tools) -> Writer:
    assert tools.model is not None
    decoding = tools.profile.decoding.model_copy(update={"candidates": SAMPLES})
    captioner = load_captioner(
        tools.profile.model_copy(update={"decoding": decoding}), tools.model, tools.cache
    )

    def write(pictures: Sequence[Picture]) -> Iterator[Captions]:
        written = sample_captions(captioner, pictures)
        usual, samples = [texts[0] for texts in written], [texts[1:] for texts in written]
        return map(Captions, map(fullest, usual, samples, fits(tools.scorer, pictures, samples), strict=True))

    return lambda subjects: in_batches_that_fit(write, [subject.picture for subject in subjects], BATCH)


def fullest(usual: str, samples: Sequence[str], cosines: Sequence[float]) -> str:
    """Of the samples that fit the image best, the one with the most words that `usual` lacks."""
    likely = [samples[place] for place in np.argsort(-np.array(cosines), kind="stable")[:KEPT]]
    return max(likely, key=lambda text: len(occurrences(text) - occurrences(usual)))
