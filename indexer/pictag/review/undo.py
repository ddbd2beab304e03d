"""Taking a correction back."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from dcmrm.words import Keyword, word_key
from pictag.photo import StoredPhoto
from pictag.store.store import Store
from pictag.tagging.annotator import Tagging

Keywords = tuple[Keyword, ...]


@dataclass(frozen=True)
class Undo:
    """What some photos held before a correction of one word.

    `forget` would not do: the correction may have taken the place of the opposite one, or of another spelling.
    """

    word: str
    meant: str
    """The lexicon's word for it, under which a rejection is stored."""
    earlier: Mapping[str, tuple[Keywords, Keywords]]
    """The added keywords and the rejections, by photo id."""

    @classmethod
    def of(cls, word: str, meant: str, photos: Iterable[StoredPhoto]) -> "Undo":
        return cls(word, meant, {photo.id: (photo.added_keywords, photo.rejections) for photo in photos})

    def apply(self, store: Store, tagging: Tagging | None) -> dict[str, StoredPhoto]:
        """Put the word back as it was, and return the photos. What was said of other words since then stays."""

        def edit(photos: list[StoredPhoto]) -> Sequence[StoredPhoto]:
            restored = [self.restored(photo) for photo in photos]
            return tagging.apply(restored) if tagging else restored

        saved = store.photos.change(store.photos.get(self.earlier).values(), edit)
        store.photos.documents.refresh()
        return saved

    def restored(self, photo: StoredPhoto) -> StoredPhoto:
        keywords, rejections = self.earlier[photo.id]

        def is_word(keyword: Keyword) -> bool:
            return word_key(keyword.word) in (word_key(self.word), word_key(self.meant))

        return replace(
            photo,
            added_keywords=_put_back(
                photo.added_keywords, keywords, lambda own: own.origin == "user" and is_word(own)
            ),
            rejections=_put_back(photo.rejections, rejections, is_word),
        )


def _put_back(current: Keywords, earlier: Keywords, is_undone: Callable[[Keyword], bool]) -> Keywords:
    result = [keyword for keyword in current if not is_undone(keyword)]
    for place, keyword in enumerate(earlier):
        if is_undone(keyword):
            result.insert(place, keyword)
    return tuple(result)
