"""Lemma and part-of-speech accuracy on the Universal Dependencies treebanks, with their own tokens.

python -m benchmarks.extension_lemmas DATA
"""

import argparse
import os
from pathlib import Path

from spacy.tokens import Doc

from dcmrm.extension.lemmas import Lemmatiser
from pictag.collection import Collection
from pictag.corpora.pipelines import load_pipeline


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--home", type=Path, default=os.environ.get("PICTAG_HOME"))
    arguments = parser.parse_args()
    print("| treebank | words | lemmas | spaCy's own lemmas | lemmas of nouns | parts of speech |")
    for path in sorted((arguments.data / "text" / "ud").glob("*.conllu")):
        pipeline = load_pipeline(path.name[:2], Collection(home=arguments.home).home)
        lemmatiser = Lemmatiser(pipeline)
        sentences = [
            [row for line in sentence.splitlines() if (row := line.split("\t"))[0].isdigit()]
            for sentence in path.read_text(encoding="utf-8").strip().split("\n\n")
        ]
        documents = (Doc(pipeline.vocab, [row[1] for row in rows]) for rows in sentences)
        results = []
        for rows, document in zip(sentences, pipeline.pipe(documents, disable=["ner"]), strict=True):
            terms = {term.start: term for term in lemmatiser.terms(document)}
            for (_, _, lemma, pos, *_), token in zip(rows, document, strict=True):
                if term := terms.get(token.idx):
                    right = lemma.lower()
                    results.append((term.lemma == right, token.lemma_.lower() == right, term.pos == pos, pos))
        ours, spacys, tags, gold = zip(*results, strict=True)
        nouns = [is_right for is_right, pos in zip(ours, gold, strict=True) if pos == "NOUN"]
        shares = " | ".join(f"{sum(own) / len(own):.1%}" for own in (ours, spacys, nouns, tags))
        print(f"| {path.stem} | {len(results):,} | {shares} |")


if __name__ == "__main__":
    main()
