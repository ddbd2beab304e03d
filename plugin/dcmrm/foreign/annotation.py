"""Tagging the documents of an index in place, following its changes, and taking the tags off again."""

import time
from collections.abc import Callable, Sequence

from dcmrm.engine.analysis import OfflineAnalyzer
from dcmrm.engine.client import Json
from dcmrm.engine.documents import EVERYTHING, PAGE_SIZE
from dcmrm.engine.scroll import Share
from dcmrm.errors import EngineUnavailable, StateError, UsageError
from dcmrm.foreign.foreign_index import Address, ForeignIndex, Where, both
from dcmrm.foreign.items import Fields, Images
from dcmrm.foreign.learning import Learner
from dcmrm.foreign.run import AnnotationReport, Run
from dcmrm.foreign.state import State
from dcmrm.foreign.tag_field import DEFAULT_FIELD, TagField
from dcmrm.foreign.tagger import Learnt, Settings
from dcmrm.foreign.vectors import Vectors
from dcmrm.model.text_space import EncodeTexts
from dcmrm.profile import CLASSIC, SIGLIP, Metric, Profile
from dcmrm.progress import SILENT, Progress
from dcmrm.tagging.service import Reader
from dcmrm.words import Word

POLL_SECONDS = 1.0
# Counting a large index, and trying dead links, is not for every round of a follower.
_GROWTH_SECONDS, _THOROUGH_SECONDS = 60, 3600


def annotate(
    where: Where,
    index: str,
    fields: Fields,
    *,
    words: Sequence[Word] = (),
    encode_texts: EncodeTexts | None = None,
    images: Images | None = None,
    metric: Metric = "cosine",
    profile: Profile | None = None,
    encoder: str = "",
    top: int | None = None,
    query: Json | None = None,
    knn: bool | None = None,
    again: bool = False,
    shard: tuple[int, int] = (0, 1),
    follow: Callable[[AnnotationReport], bool] | None = None,
    progress: Progress = SILENT,
) -> AnnotationReport:
    """Tag the documents that match `query`, by partial updates of `fields.tags`. Call it again to resume or renew.

    `encode_texts` gives unit vectors (n, d) in the space of the documents' vectors. With it any of `words` can be
    a tag; without it, only what the documents' keywords and text teach. `top` gives each exactly that many tags.
    `profile` has the metric, prompts and constants of the model. Without it they are SigLIP's, or the classic
    features' if `metric` is `l1`. `encoder` is a name for that model: a run with another learns anew.

    `knn` makes the vectors searchable from now on. `again` learns from any change, and checks every image.
    `shard` is this worker's number, from 0, and the number of workers. `follow` gets the report, and then one for
    each round of later changes, for as long as it returns true.
    """
    profile, share = profile or (SIGLIP if metric == "cosine" else CLASSIC), Share(*shard)
    if bool(fields.image) != (images is not None):
        raise UsageError("`images` goes with an image field, and only with one.")
    if top is not None and top < 1:
        raise UsageError("The number of tags must be at least 1.")
    if knn and profile.metric != "cosine":
        raise UsageError("Only vectors that are compared by cosine can be searched. Use another encoder.")
    tags = TagField(ForeignIndex(where, index), fields.tags)
    tags.index.documents.refresh()
    tags.check_writable()
    state, query = State.own(tags), query or EVERYTHING
    state.make()
    if knn is None:
        knn = bool((head := state.models.head()) and Settings.of(head).knn) and profile.metric == "cosine"
    settings = Settings(fields, profile.metric, top, knn, encoder, images.recipe if images else encoder)
    items = settings.reader(state, images, tags.index.documents.count(query))
    lexicon = list({word.word: word for word in words}.values())
    reader = Reader(OfflineAnalyzer(), profile, encode_texts)
    job = _Job(tags, share, Learner(tags.index, query, state, settings, items, lexicon, reader, progress))
    job.learn(again=again)
    report = job.run(again=again)
    while follow and follow(report):
        report = job.next_round()
    return report


class _Job:
    def __init__(self, tags: TagField, share: Share, learner: Learner) -> None:
        self._tags, self._share, self._learner = tags, share, learner
        self._learnt: Learnt | None = None
        self._seen: tuple[dict[str, int | None], object, object] | None = None
        self._counted = self._checked = time.monotonic()

    def learn(self, *, again: bool = False, is_thorough: bool = True) -> None:
        self._learnt = self._learner.model(self._learnt, again=again, is_thorough=is_thorough)
        self._counted = time.monotonic()

    def run(self, *, again: bool = False, is_thorough: bool = True) -> AnnotationReport:
        learner, learnt = self._learner, self._learnt
        if learnt:
            self._tags.make(learner.state.name)
        report = Run(
            *(self._tags, learner.query, self._share, learner.state, learner.items, learnt, learner.progress),
            again=again,
            is_thorough=is_thorough,
        ).work()
        report.encoded, report.learnt = learner.items.encoded, learner.has_learnt
        report.examples = (learnt.head.learnt_from or {})["examples"] if learnt else 0
        learner.items.encoded, learner.has_learnt = 0, False
        if is_thorough:
            self._checked = time.monotonic()
        return report

    def next_round(self) -> AnnotationReport:
        """Waits a moment, and tags what has changed. An engine that is away is waited for."""
        time.sleep(POLL_SECONDS)
        try:
            return self._round()
        except EngineUnavailable as error:
            self._learner.progress.note(f"Warning: {error}")
            return AnnotationReport()

    def _round(self) -> AnnotationReport:
        learner, index, now = self._learner, self._tags.index, time.monotonic()
        head, taught = learner.state.models.head(), learner.state.taught()
        positions = {shard.name: shard.position for shard in index.shards()}
        is_thorough = now > self._checked + _THOROUGH_SECONDS
        if (positions, head, taught) == self._seen and None not in positions.values() and not is_thorough:
            return AnnotationReport()
        mine = (self._learnt.head.learnt_from or {}) if self._learnt else {}
        stored = (head.learnt_from or {}) if head else {}
        if mine and any(stored.get(key) != mine[key] for key in ("settings", "options")):
            raise StateError(
                f"Another run has undone the tags of {index.name}, or has other options. This one ends."
            )
        if self._seen is None or positions.keys() != self._seen[0].keys():
            # An alias may have gained an index.
            self._tags = TagField(index, self._tags.name)
            self._tags.check_writable()
        if not mine or stored != mine or taught != mine["taught"] or now > self._counted + _GROWTH_SECONDS:
            index.documents.refresh()
            self.learn(is_thorough=is_thorough)
        report = self.run(is_thorough=is_thorough)
        self._seen = positions, head, taught
        return report


def undo_annotation(
    where: Where,
    index: str,
    field: str = DEFAULT_FIELD,
    *,
    query: Json | None = None,
    progress: Progress = SILENT,
) -> AnnotationReport:
    """Take the field off the documents. The engines cannot take one out of a mapping, so there it stays.

    Removing a key in place takes a script. Where the engine runs none, the field is set to null.
    Without `query`, the model and the vectors are deleted too. Corrections and extensions stay.
    """
    tags, report = TagField(ForeignIndex(where, index), field), AnnotationReport()
    documents = tags.index.documents
    documents.refresh()
    tags.check_writable()
    if not query:
        Vectors(state := State.own(tags)).delete()
        state.clear()
    tagged = both(query or EVERYTHING, tags.has("run"))
    script = {"script": {"source": "ctx._source.remove(params.field)", "params": {"field": field}}}
    null = {"doc": {field: None}}
    with progress.task("Removing tags", documents.count(tagged), "documents") as advance:
        for page in tags.index.pages(tagged, (), PAGE_SIZE):
            removed, unscripted = tags.index.update(dict.fromkeys(map(Address.of, page), script))
            nulled, refused = tags.index.update(dict.fromkeys(unscripted, null))
            report.updated += len(removed) + len(nulled)
            for address, reason in refused.items():
                report.fail(address, reason)
            advance(len(page))
    documents.refresh()
    return report
