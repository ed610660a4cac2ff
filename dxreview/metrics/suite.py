"""Every score of a caption, through one profile's models. A model loads when it is first needed."""

from collections.abc import Callable, Collection, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from dxreview.assessment import IMAGE_TEXT, Assessment, Score
from dxreview.flags import Lexicon, load_lexicon
from dxreview.metrics.concepts import ConceptOverlap, read_names
from dxreview.metrics.memo import Memo
from dxreview.metrics.names import ALL_SCORES, BERTSCORE_RECALL, FLAGGED_SCORES, threshold_check
from dxreview.metrics.pairs import Measured, Pair, Scorer, TextPair
from dxreview.metrics.settings import MetricModels
from dxreview.metrics.sketch import sketches
from dxreview.metrics.sources import Source, concept_source, text_sources
from dxreview.metrics.thresholds import Thresholds
from dxreview.metrics.words import preprocess, rouge1
from dxreview.pictures import Picture
lazy from dxreview.metrics.neural.bertscore import BertScore
lazy from dxreview.metrics.neural.entailment import Entailment
lazy from dxreview.metrics.neural.relevance import Bleurt, SentenceCosine
lazy from dxreview.models.scorer import open_clip_scorer

TextMetric = Callable[[list[TextPair]], list[Measured]]
ImagePair = tuple[Picture, str]

SIMILARITY_SCALE = 2.5
PAIRS_AT_ONCE = 512  # enough to sort into even batches, few enough for their embeddings to fit in memory
_IMAGE_SCORES = ("similarity", IMAGE_TEXT)


class MetricSuite:
    def __init__(
        self,
        models: MetricModels,
        idf_corpus: Sequence[str],
        scorer: Scorer | None = None,
        *,
        lexicon: Lexicon | None = None,
        concept_names: Path | None = None,
        thresholds: Thresholds | None = None,
        official_idf: bool = False,
        reduced_precision: bool = False,
    ) -> None:
        """
        `official_idf` says that the corpus is the references being scored. `reduced_precision` is for a
        reward, never a reported score.
        `concept_names` is a workspace's table of CUI names; it need not exist, and the profile's comes first.
        """
        self.thresholds = thresholds or Thresholds()
        self._models, self._lexicon, self._reduced = models, lexicon or load_lexicon(), reduced_precision
        documents = [text for text in map(preprocess, idf_corpus) if text.strip()]
        # One caption, however often repeated, would give each of its words a weight of zero.
        self._idf_corpus = documents if len(set(documents)) > 1 else []
        self._names = read_names(models.concepts, concept_names)
        self.sources = text_sources(models, has_idf=bool(self._idf_corpus), official_idf=official_idf)
        self.sources["umls_f1"] = concept_source(models.concepts, self._lexicon.identity, self._names)
        self._loaded: dict[str, TextMetric] = {}
        self._cosines: dict[str, Memo[ImagePair, Measured]] = {}
        if scorer:
            self._sketches: Memo[Any, tuple[float, ...]] = Memo(
                lambda pictures: sketches(scorer.image_vectors(pictures))
            )
            self.sources[IMAGE_TEXT] = Source(scorer.title, scorer.model)
            self._cosines[IMAGE_TEXT] = Memo(partial(_cosines, scorer))
            self.sources["similarity"] = Source("Similarity (stand-in model)", scorer.model)
            self._cosines["similarity"] = self._cosines[IMAGE_TEXT]
        if own := models.similarity:
            self.sources["similarity"] = Source(f"Similarity ({own.title} stand-in)", own.identity)
            self._cosines["similarity"] = Memo(lambda pairs: _cosines(self._similarity, pairs))

    def identities(self) -> dict[str, str]:
        """The model behind each score that this suite can give."""
        return {name: source.model for name, source in self.sources.items()}

    def assess(self, pairs: Sequence[Pair], names: Collection[str] = ALL_SCORES) -> list[Assessment]:
        assessments = []
        for start in range(0, len(pairs), PAIRS_AT_ONCE):
            some = pairs[start : start + PAIRS_AT_ONCE]
            columns = {name: self.measure(name, some) for name in names}
            for row, pair in enumerate(some):
                assessments.append(self._assessment(pair, {name: columns[name][row] for name in names}))
        return assessments

    def measure(self, name: str, pairs: Sequence[Pair]) -> list[Measured | None]:
        """One score of each pair, or None where it cannot run."""
        results: list[Measured | None] = [None] * len(pairs)
        rows = [row for row, pair in enumerate(pairs) if not self.obstacle(name, pair)]
        for start in range(0, len(rows), PAIRS_AT_ONCE):
            some = rows[start : start + PAIRS_AT_ONCE]
            for row, result in zip(some, self._run(name, [pairs[row] for row in some]), strict=True):
                results[row] = result
        return results

    def obstacle(self, name: str, pair: Pair) -> str | None:
        """Why this score cannot be computed for this pair."""
        if name not in _IMAGE_SCORES:
            return "There is no reference caption to compare with." if pair.reference is None else None
        if name not in self.sources:
            return "There is no image-text scorer."
        return "There is no image to compare with." if pair.picture is None else None

    def _assessment(self, pair: Pair, results: dict[str, Measured | None]) -> Assessment:
        scores, unchecked = {}, {}
        for name, result in results.items():
            if result is None:
                unchecked[name] = str(self.obstacle(name, pair))
                continue
            source, shortfall = self.sources[name], None
            if name in FLAGGED_SCORES:
                threshold = self.thresholds.of(name, source.model)
                if threshold is None:
                    unchecked[threshold_check(name)] = f"{source.title} has no calibrated threshold."
                elif result.weakness is None:
                    unchecked[threshold_check(name)] = f"{source.title} finds nothing in the reference."
                elif result.value < threshold:
                    shortfall = result.weakness
            scores[name] = Score(value=result.value, cut=result.cut, shortfall=shortfall, **vars(source))
        sketch = self._sketches([pair.picture])[0] if IMAGE_TEXT in scores else ()
        return Assessment(scores=scores, unchecked=unchecked, image_sketch=sketch)

    def _run(self, name: str, pairs: list[Pair]) -> list[Measured]:
        if name in _IMAGE_SCORES:
            cosines = self._cosines[name]([(pair.picture, pair.candidate) for pair in pairs if pair.picture])
            if name == IMAGE_TEXT:
                return cosines
            return [Measured(SIMILARITY_SCALE * max(cosine.value, 0), cosine.cut) for cosine in cosines]
        if name not in self._loaded:
            self._loaded[name] = self._load(name)
        return self._loaded[name]([(pair.candidate, pair.reference or "") for pair in pairs])

    def _load(self, name: str) -> TextMetric:
        match name:
            case "rouge1":
                return lambda pairs: [Measured(rouge1(*pair)) for pair in pairs]
            case "umls_f1":
                return ConceptOverlap(self._models.concepts, self._lexicon, self._names)
            case "bertscore":
                return self._bertscore.f1
            case _ if name == BERTSCORE_RECALL:
                return self._bertscore.recall
            case "bleurt":
                kind = Bleurt if self._models.bleurt.kind == "bleurt" else SentenceCosine
                return Memo(kind(self._models.bleurt.model, self._reduced))
            case "alignscore":
                return Entailment(self._models.alignscore, self._reduced)
        raise KeyError(name)

    @cached_property
    def _similarity(self) -> Scorer:
        assert self._models.similarity
        return open_clip_scorer(self._models.similarity, None)

    @cached_property
    def _bertscore(self) -> BertScore:
        return BertScore(self._models.bertscore, self._idf_corpus, self._reduced)


def _cosines(scorer: Scorer, pairs: list[ImagePair]) -> list[Measured]:
    """A blank caption scores 0, as in the 2026 evaluator."""
    written = [(picture, text) for picture, text in pairs if text.strip()]
    values = (
        scorer.cosines([picture for picture, _ in written], [text for _, text in written]) if written else []
    )
    cosines = dict(zip(written, values, strict=True))
    weakness = "Fits the image worse than nearly all true captions fit theirs."
    return [Measured(cosines.get(pair, 0.0), scorer.too_long(pair[1]), weakness) for pair in pairs]
