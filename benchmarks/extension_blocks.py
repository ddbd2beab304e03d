"""Block matching: each corpus against each, and the paper's Table 1.

python -m benchmarks.extension_blocks DATA [--words 60000]
"""

import argparse
import os
from collections.abc import Iterator
from itertools import accumulate, takewhile
from pathlib import Path
from statistics import median

from dcmrm.extension.blocks import cut
from dcmrm.extension.growth import Knowledge
from dcmrm.extension.languages import LanguageGuesser
from dcmrm.extension.lemmas import Lemmatiser
from dcmrm.extension.levels import extend_reference
from dcmrm.extension.passages import Item, Paragraph, Passage, fingerprint, is_boilerplate, passages_of
from dcmrm.extension.reference import Reference
from dcmrm.extension.settings import ExtensionSettings
from dcmrm.extension.terms import Tagged
from dcmrm.profile import SIGLIP
from pictag.collection import Collection
from pictag.corpora.corpus_files import Reading, read_files
from pictag.corpora.pipelines import load_pipeline
from pictag.vocabulary.lexicon import default_lexicon

# The defaults were chosen on the start of each English corpus, which is left out here.
TUNED_CHARACTERS = {"en_photo_captions": 550_000}
REFERENCE_WORDS = 20_000


def held_out(path: Path) -> list[str]:
    items = read_files([path], Reading(), print)
    texts = {
        fingerprint(text): text for item in items for text, _ in passages_of(item) if not is_boilerplate(text)
    }
    tuned = TUNED_CHARACTERS.get(path.stem, 250_000 if path.stem.startswith("en") else 0)
    ends = accumulate(map(len, texts.values()))
    return [text for text, end in zip(texts.values(), ends, strict=True) if end > tuned]


def first_words(texts: list[str], words: int) -> list[str]:
    ends = accumulate(sum(word[0].isalnum() for word in text.split()) for text in texts)
    return texts[: sum(1 for _ in takewhile(lambda end: end < words, ends)) + 1]


def reference_of(texts: list[str], lemmatiser: Lemmatiser, settings: ExtensionSettings) -> Reference:
    return Reference([Item("", "", tuple(Paragraph(text, 0) for text in texts))], lemmatiser, settings)


def cell(reference: Reference, passages: list[Tagged]) -> str:
    blocks = cut(passages, reference.block_size)
    verdicts = [reference.judge([term for own in block for term in own.terms]) for block in blocks]
    accepted = sum(verdict.accepted for verdict in verdicts)
    return f"{accepted}/{len(verdicts)} ({median(v.match.f for v in verdicts):.2f})" if verdicts else "0"


def matrix(
    corpora: dict[str, list[str]], lemmatisers: dict[str, Lemmatiser], words: int
) -> Iterator[list[str]]:
    """References are the first words of a corpus, and candidates what follows, after the language filter."""
    references = {name: first_words(texts, REFERENCE_WORDS) for name, texts in corpora.items()}
    candidates = {name: first_words(texts[len(references[name]) :], words) for name, texts in corpora.items()}
    yield ["reference", *corpora]
    for language, lemmatiser in lemmatisers.items():
        guess = LanguageGuesser(language).guess
        tagged = [
            list(lemmatiser.tag(Passage(text) for text in texts if guess(text) == language))
            for texts in candidates.values()
        ]
        rows = {name: texts for name, texts in references.items() if name.startswith(language)}
        judges = {name: reference_of(texts, lemmatiser, ExtensionSettings()) for name, texts in rows.items()}
        if language == "en":
            for size in (150, 1_000):
                texts = first_words(references["en_photo_captions"], size)
                judges[f"{size} words of captions"] = reference_of(texts, lemmatiser, ExtensionSettings())
            lexicon = [spelling for word in default_lexicon() for spelling in (word.word, *word.forms)]
            judges["the default lexicon"] = Reference([], lemmatiser, ExtensionSettings(), lexicon=lexicon)
        for name, reference in judges.items():
            yield [name, *(cell(reference, passages) for passages in tagged)]


def table_1(texts: list[str], lemmatiser: Lemmatiser, sizes: list[int]) -> Iterator[list[str]]:
    """As in the paper: the highest F, and each level's new terms as a share of the reference's."""
    rest = texts[len(first_words(texts, sizes[-1])) :]
    tagged = list(lemmatiser.tag(map(Passage, first_words(rest, sizes[-1]))))
    yield ["reference", "block", *(f"candidate of {size:,}" for size in sizes)]
    for size in sizes:
        settings = ExtensionSettings(2, block_size=100 if size == 1_000 else 10_000, limit=0.5, max_terms=0)
        reference = reference_of(first_words(texts, size), lemmatiser, settings)
        known = {form for forms in reference.forms.values() for form in forms}
        row = [f"{size:,}", f"{settings.block_size:,}"]
        for candidate in sizes:
            blocks = list(cut(tagged[: len(first_words(rest, candidate))], reference.block_size))
            verdicts = [reference.judge([term for own in block for term in own.terms]) for block in blocks]
            kept = [own for block, v in zip(blocks, verdicts, strict=True) if v.accepted for own in block]
            levels = extend_reference(reference, kept.copy, Knowledge(SIGLIP), settings).levels
            shares = ", ".join(f"N{own.level} {own.new_terms / len(known):.0%}" for own in levels)
            row.append(f"F {max(verdict.match.f for verdict in verdicts):.2f}, {shares}")
        yield row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--words", type=int, default=60_000, help="of each candidate corpus")
    parser.add_argument("--home", type=Path, default=os.environ.get("PICTAG_HOME"))
    arguments = parser.parse_args()
    home = Collection(home=arguments.home).home
    corpora = {
        path.stem: held_out(path) for path in sorted((arguments.data / "text" / "corpora").glob("*.txt"))
    }
    lemmatisers = {language: Lemmatiser(load_pipeline(language, home)) for language in ("en", "fr")}
    sizes = [1_000, 10_000, 100_000] if arguments.words >= 10_000 else [1_000]
    print("Blocks accepted (median F)")
    for row in matrix(corpora, lemmatisers, arguments.words):
        print("|", " | ".join(row), "|", flush=True)
    print("\nTable 1, captions against other captions")
    for row in table_1(corpora["en_photo_captions"], lemmatisers["en"], sizes):
        print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main()
