"""Caption pictures with a trained model, plainly and by reranking."""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from dxreview.methods.writing import Captions
from dxreview.models.captioner import Captioner
from dxreview.models.decoding import Sampling, beam_search, greedy_and_samples
from dxreview.models.hardware import best_device
from dxreview.models.memory import in_batches_that_fit
from dxreview.models.packing import pack
from dxreview.models.scorer import ImageTextScorer
from dxreview.pictures import Picture
from dxreview.profiles import Profile

BATCH = 32


def load_captioner(profile: Profile, model_folder: Path, cache: Path | None) -> Captioner:
    """For writing captions only."""
    captioner = Captioner.load(model_folder, profile.decoding, cache)
    pack(captioner)
    return captioner


def write_captions(
    captioner: Captioner, pictures: Sequence[Picture], scorer: ImageTextScorer | None = None
) -> Iterator[Captions]:
    """In full precision and with draws of its own, so a picture's captions do not depend on the others."""

    def write(batch: Sequence[Picture]) -> Iterator[Captions]:
        plain, candidates = decode(captioner, batch, with_candidates=scorer is not None)
        reranked = rerank(scorer, batch, candidates) if scorer else [None] * len(batch)
        return map(Captions, plain, reranked, strict=False)

    return in_batches_that_fit(write, pictures, BATCH)


@torch.no_grad()
def decode(
    captioner: Captioner, pictures: Sequence[Picture], *, with_candidates: bool
) -> tuple[list[str], list[list[str]]]:
    """Each picture's plain caption, and its candidates for reranking."""
    settings, limits = captioner.decoding, captioner.limits()
    decoder = captioner.writer(pictures)
    plain = beam_search(decoder, limits, settings.beams) if settings.beams > 1 else None
    candidates = None
    if with_candidates and settings.rerank == "top_p":
        both = greedy_and_samples(decoder, limits, _sampling(captioner, pictures))
        plain, candidates = both if plain is None else plain, both[:, 1:]
    elif with_candidates:
        same = settings.beams == settings.candidates
        candidates = plain if same else beam_search(decoder, limits, settings.candidates)
    if plain is None:
        plain = greedy_and_samples(decoder, limits)
    texts = [first for (first,) in captioner.texts(plain[:, :1])]
    return texts, [] if candidates is None else captioner.texts(candidates)


@torch.no_grad()
def sample_captions(captioner: Captioner, pictures: Sequence[Picture]) -> list[list[str]]:
    """Each picture's greedy caption, then its top-p samples."""
    sampling = _sampling(captioner, pictures)
    return captioner.texts(greedy_and_samples(captioner.writer(pictures), captioner.limits(), sampling))


def rerank(scorer: ImageTextScorer, pictures: Sequence[Picture], candidates: list[list[str]]) -> list[str]:
    best = fits(scorer, pictures, candidates).argmax(1)
    return [texts[place] for texts, place in zip(candidates, best, strict=True)]


def fits(scorer: ImageTextScorer, pictures: Sequence[Picture], candidates: list[list[str]]) -> np.ndarray:
    """The cosine of each picture with each of its candidates, [pictures, candidates]."""
    count = len(candidates[0])
    cosines = scorer.cosines(
        [picture for picture in pictures for _ in range(count)],
        [text for texts in candidates for text in texts],
    )
    return np.reshape(cosines, (-1, count))


def _sampling(captioner: Captioner, pictures: Sequence[Picture]) -> Sampling:
    settings = captioner.decoding
    draws = torch.stack([_draws(picture, settings.candidates, settings.max_tokens) for picture in pictures])
    return Sampling(draws.to(best_device()), settings.top_p, settings.temperature)


def _draws(picture: Picture, samples: int, length: int) -> Tensor:
    seed = int.from_bytes(hashlib.sha256(picture.key.encode()).digest()[:4])
    return torch.rand(samples, length, generator=torch.Generator().manual_seed(seed))
