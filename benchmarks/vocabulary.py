"""How a closed vocabulary tags Corel5k's photos beside plain words, and what a large SKOS file costs.

python -m benchmarks.vocabulary DATA VECTORS [--split train --every 9] [--skos]
"""

import csv
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks import harness
from benchmarks.cached_index import indexed, make_parser
from dcmrm.words import Word
from pictag.exchange.photo_records import records
from pictag.retrieval.searcher import Searcher
from pictag.tagging.retag import retag
from pictag.vocabulary.editing import set_closed, use_lexicon
from pictag.vocabulary.lexicon import read_lexicon

# Model-labelled: each term of lightroom.txt, its German label, and the word of Corel's that it matches.
TERMS = [
    line.split(":")
    for line in """SUBJECTS:THEMEN:,Animals:Tiere:,Birds:Vögel:birds,Bears:Bären:bear,Tigers:Tiger:tiger,
    Horses:Pferde:horses,Foxes:Füchse:fox,Deer:Hirsche:deer,Reptiles:Reptilien:reptile,Transportation:Verkehr:,
    Airplanes:Flugzeuge:plane,Automobiles:Automobile:cars,Railroad locomotives:Lokomotiven:locomotive,
    Boats:Boote:boats,Built environment:Gebaute Umwelt:,Bridges:Brücken:bridge,Churches:Kirchen:church,
    Ruins:Ruinen:ruins,Cafés:Cafés:cafe,Sculpture:Skulpturen:sculpture,Streets:Straßen:street,
    Dwellings:Wohnhäuser:house,Natural features:Landschaftsformen:,Beaches:Strände:beach,Mountains:Berge:mountain,
    Flowers:Blumen:flowers,Gardens:Gärten:garden,Coral reefs:Korallenriffe:coral,
    Sunrises & sunsets:Sonnenaufgänge & Sonnenuntergänge:sunset,People:Menschen:people,Swimmers:Schwimmer:swimmers
    """.strip()
    .replace("\n    ", "")
    .split(",")
]


def f1(found, truth):
    """Of the mean precision and the mean recall over the words, as the paper has it."""
    right = np.array([len(found[word] & truth[word]) for word in truth])
    precision, recall = (
        (right / [max(len(own[word]), 1) for word in truth]).mean() for own in (found, truth)
    )
    return f"{precision:.3f} | {recall:.3f} | {2 * precision * recall / (precision + recall):.3f}"


def corel(arguments):
    folder = arguments.data / "corel5k"
    with open(folder / f"{arguments.split}.csv", encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))[:: arguments.every]
    labels = {folder / row["file"]: row["tags"].split(";") for row in rows}
    english = read_lexicon(arguments.data / "reported" / "vocabularies" / "lightroom.txt")
    german = {term: label for term, label, _ in TERMS}
    translated = [
        replace(own, word=german[own.word], parents=tuple(map(german.get, own.parents)), forms=())
        for own in english
    ]
    plain = {word: word for *_, word in TERMS if word}
    lexicons = {
        "Corel's 260 words": (read_lexicon(folder / "words.txt"), plain),
        f"the {len(plain)} plain words": (list(map(Word, plain)), plain),
        "lightroom.txt": (english, {word: term for term, _, word in TERMS}),
        "its German labels": (translated, {word: label for _, label, word in TERMS}),
    }
    print(
        "| lexicon | tags: P | R | F1 | searches: P | R | F1 | tags outside it | headings as tags | untagged |"
    )
    with indexed(arguments, list(labels)) as (collection, paths):
        truth = {word: {f"/{id}" for id, path in paths.items() if word in labels[path]} for word in plain}
        truth = {word: own for word, own in truth.items() if own}
        set_closed(collection, True)
        for name, (words, terms) in lexicons.items():
            use_lexicon(collection, words)
            retag(collection)
            tags = {record.path: {tag.word for tag in record.tags} for record in records(collection)}
            given, searcher = [word for own in tags.values() for word in own], Searcher(collection)
            tagged = {word: {path for path, own in tags.items() if terms[word] in own} for word in truth}
            found = {
                word: {hit.path for hit in searcher.search(terms[word], limit=None).hits} for word in truth
            }
            headings = {own for *names, word in TERMS for own in names if not word} - {"Animals", "Tiere"}
            outside = sum(word not in {own.word for own in words} for word in given)
            counts = (outside, sum(word in headings for word in given), sum(not own for own in tags.values()))
            print(
                f"| {name} | {f1(tagged, truth)} | {f1(found, truth)} | {' | '.join(map(str, counts))} |",
                flush=True,
            )


def write_skos(path, count):
    """Ten narrower terms to each, labels in three languages, a synonym and a note."""
    with open(path, "w", encoding="utf-8") as file:
        file.write("@prefix s: <http://www.w3.org/2004/02/skos/core#> .\n@prefix : <http://example.org/> .\n")
        for number in range(count):
            name = "".join("bdfgklmnrs"[int(digit)] + "aeiou"[at % 5] for at, digit in enumerate(str(number)))
            broader = f"s:broader :c{number // 10} ; " * (number >= 10)
            file.write(
                f':c{number} a s:Concept ; {broader}s:prefLabel "Term {name}"@en, "Begriff {name}"@de, '
                f'"Terme {name}"@fr ; s:altLabel "Other {name}"@en ; s:scopeNote "Use for views of {name}."@en .\n'
            )


def skos(arguments):
    """A first `index` of one photo. An encoder that reads text also has to encode each term once."""
    with tempfile.TemporaryDirectory() as folder:
        write_skos(file := Path(folder, "terms.ttl"), arguments.skos)
        photo = min((arguments.data / "corel5k" / "test").iterdir())
        own = harness.collection()
        run = harness.pictag(
            own, "index", photo, "--lexicon", file, "--closed", "--encoder", arguments.encoder
        )
        harness.drop(own.engine, own.name, own.mirrors)
    print(f"{arguments.skos:,} terms: {run.cpu:.0f} CPU seconds, {run.megabytes:.0f} MB")


def main():
    parser = make_parser(__doc__)
    parser.add_argument("--split", choices=["train", "test"], default="test")
    parser.add_argument("--every", type=int, default=1)
    parser.add_argument("--skos", type=int, nargs="?", const=50_000, help="load a SKOS file of so many terms")
    parser.add_argument("--encoder", default="classic", help="for --skos")
    arguments = parser.parse_args()
    (skos if arguments.skos else corel)(arguments)


if __name__ == "__main__":
    main()
