"""The moment at which a video shows what a query asks for."""

from dataclasses import replace

from dcmrm.arrays import Floats
from pictag.photo import EMBEDDING, StoredPhoto
from pictag.query.english import is_english, spelled_words
from pictag.query.plan import Plan
from pictag.retrieval.appearance import Appearance
from pictag.retrieval.results import Hit
from pictag.retrieval.view import View


def with_times(
    hits: list[Hit], plan: Plan, view: View, appearance: Appearance, like: Floats | None
) -> list[Hit]:
    """The hits, each video with the time of its best frame. `like` is the vector of an example."""
    ids = [hit.id for hit in hits if hit.kind == "video"]
    if not ids or (like is None and not (plan.asked or any(own.term.field == "text" for own in plan.parts))):
        return hits
    times: dict[str, float | None] = {}
    for id, stored in view.photos.get(ids).items():
        video = stored.photo
        if like is None and (printed := _printed_time(video, plan)) is not None:
            times[id] = printed
        elif video.recipe == view.settings.recipe and video.packed_regions.are_frames:
            frame = (
                _best_frame(video, plan, view, appearance)
                if like is None
                else (video.regions @ like).argmax()
            )
            times[id] = None if frame is None else video.extractions[EMBEDDING].parts[frame].time
    return [
        replace(hit, time=times[hit.id], copies=tuple(replace(own, time=times[hit.id]) for own in hit.copies))
        if hit.id in times
        else hit
        for hit in hits
    ]


def _printed_time(video: StoredPhoto, plan: Plan) -> float | None:
    """Of the line with most of the query's words. Unless they follow `text:`, all of them have to be printed."""
    restricted = [part.term for part in plan.parts if part.term.field == "text"]
    terms = restricted or [part.term for part in plan.asked]
    asked = {word for term in terms if not term.is_negated for word in spelled_words(term.text)}
    lines = [
        ({word for word in asked for own in spelled_words(text) if _is_reading(own, word)}, part.time)
        for extraction in video.extractions.values()
        for text, part in zip(extraction.fields.get("printed", ()), extraction.parts, strict=False)
    ]
    met = {word for words, _ in lines for word in words}
    if not met or (met != asked and not restricted):
        return None
    return max(lines, key=lambda line: len(line[0]))[1]


def _is_reading(printed: str, word: str) -> bool:
    """Whether it is the word, or the word with one letter misread."""
    from rapidfuzz.distance import OSA  # Slow to import, and only videos with print need it.

    may_differ = len(word) > 3 and not word.isdecimal() and not is_english(printed)
    return OSA.distance(printed, word) <= may_differ


def _best_frame(video: StoredPhoto, plan: Plan, view: View, appearance: Appearance) -> int | None:
    from dcmrm.model.evidence import Photo

    if text := plan.sentence or next((part.term.text for part in plan.asked if part.is_foreign), None):
        return appearance.match(text, plan.sentence_words).best_part(video.vector, video.packed_regions)
    if view.model is None:
        return None
    rows, model = view.model
    scores = dict(video.annotation.likely + video.annotation.parents + video.annotation.tags)
    words = [word.word for part in plan.asked for word in part.words if word.word in rows]
    if not words:
        return None
    best = max(words, key=lambda word: scores.get(word, 0))
    return model.best_part(Photo(video.id, video.vector, regions=video.packed_regions), rows[best])
