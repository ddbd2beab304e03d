"""From items to the passages worth tagging: new or changed, no boilerplate, no repeat, in the right language."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from dcmrm.extension.languages import LanguageGuesser
from dcmrm.extension.lttr import Portions, compare
from dcmrm.extension.passages import Item, Passage, fingerprint, is_boilerplate, passages_of
from pictag.extension.workspace import Workspace
from pictag.store.passages import ItemVersion


class Intake:
    def __init__(
        self, workspace: Workspace, language: str, summaries: Mapping[str, str], settings: str, again: bool
    ) -> None:
        self.items = {"new": 0, "changed": 0, "unchanged": 0}
        self.dropped = {"boilerplate": 0, "repeated": 0, "other_language": 0}
        self.foreign_words: Counter[str] = Counter()
        self.portions = Portions()
        self._workspace, self._summaries, self._settings, self._again = workspace, summaries, settings, again
        self._language, self._guesser = language, LanguageGuesser(language)

    def passages(self, items: Iterable[Item]) -> Iterator[Passage]:
        """The same input gives the same passages at the same positions, which is what lets a run resume."""
        position = 0
        for item in filter(self._takes, items):
            completes = next((self._summaries[name] for name in item.names if name in self._summaries), "")
            if item.summary and len(full := " ".join(text for text, _ in item.paragraphs)) > len(
                item.summary.text
            ):
                self.portions.add(compare(item.summary.text, full, item.source, item.summary.line))
            pieces = list(passages_of(item))
            # A text of about the same length, such as another caption of the photo, completes nothing.
            if sum(len(text) for text, _ in pieces) < 3 * len(completes):
                completes = ""
            for text, line in pieces:
                if self._keeps(text):
                    position += 1
                    yield Passage(text, item.source, line, item.key, position, completes)

    def _takes(self, item: Item) -> bool:
        if not item.paragraphs and not item.summary:
            return False
        version = ItemVersion(item.key, item.digest, item.source, item.modified, self._settings)
        history = self._workspace.history(item.key)
        is_known = not self._again and _is_known(version, history)
        self.items["unchanged" if is_known else "changed" if history else "new"] += 1
        if not is_known:
            self._workspace.take(version)
        return not is_known

    def _keeps(self, text: str) -> bool:
        if is_boilerplate(text):
            self.dropped["boilerplate"] += 1
        elif not self._workspace.is_first(fingerprint(text)):
            self.dropped["repeated"] += 1
        elif (language := self._guesser.guess(text)) != self._language:
            self.dropped["other_language"] += 1
            self.foreign_words[language] += text.count(" ") + 1
        else:
            return True
        return False


def _is_known(version: ItemVersion, history: list[ItemVersion]) -> bool:
    """Whether it is the current version, or an older one, as in an earlier download of a feed."""
    history = [old for old in history if old.settings == version.settings]
    current = [old for old in history if old.is_current]
    if any(old.digest == version.digest or "" < version.modified < old.modified for old in current):
        return True
    # A file that is edited back to an old text is a change.
    is_elsewhere = bool(current) and all(old.source != version.source for old in current)
    return is_elsewhere and any(old.digest == version.digest for old in history)
