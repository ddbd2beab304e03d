"""What extension by captions does to searches and tags on COCO's photos, and which words it adds.

python -m benchmarks.extension_search DATA VECTORS [--half tune] [--lexicons captions spaced default]
"""

import random
import re
from collections import Counter

import numpy as np

from benchmarks import everyday_data
from benchmarks.cached_index import indexed, make_parser
from benchmarks.everyday import quality
from dcmrm.words import Word
from pictag.extension.judging import Request
from pictag.extension.runs import extend
from pictag.retrieval.searcher import Searcher
from pictag.tagging.retag import retag
from pictag.vocabulary.editing import use_lexicon
from pictag.vocabulary.lexicon import default_lexicon

SIZE = 100


def first_lexicon(name, corpus):
    """Plain lists of the default lexicon's words: those that the captions use most, or every 17th."""
    words = [word.word for word in default_lexicon() if word.word.islower()]
    uses = Counter(re.findall("[a-z]+", corpus.read_text("utf-8").lower()))
    if name == "captions":
        return list(map(Word, sorted(words, key=lambda word: -uses[word])[:SIZE]))
    return list(map(Word, words[:: len(words) // SIZE][:SIZE]))


def report(collection, things, title):
    """`things` are those of each photo, by its path in the index."""
    words, searcher = sorted(set().union(*things.values())), Searcher(collection)
    truth = np.array([[word in own for word in words] for own in things.values()])
    print(title)
    for name, query in (("searches", "{}"), ("tags", 'tag:"{}"')):
        hits = [{hit.path for hit in searcher.search(query.format(word), limit=None).hits} for word in words]
        print(
            f"  {name}:",
            quality(np.array([[path in own for own in hits] for path in things]), truth),
            flush=True,
        )


def main():
    parser = make_parser(__doc__)
    parser.add_argument("--half", choices=("report", "tune"), default="report")
    parser.add_argument("--lexicons", nargs="+", choices=("captions", "spaced", "default"))
    arguments = parser.parse_args()
    corpus = arguments.data / "text" / "corpora" / "en_photo_captions.txt"
    things = everyday_data.coco(arguments.data, arguments.half)
    for name in arguments.lexicons or ("captions", "spaced", "default"):
        with indexed(arguments, list(things)) as (collection, paths):
            if name == "default":
                collection.store.lexicon.put(default_lexicon())
            else:
                use_lexicon(collection, first_lexicon(name, corpus))
            retag(collection)
            own = {f"/{id}": things[path] for id, path in paths.items()}
            report(collection, own, f"{name}, before")
            done = extend(collection, Request([corpus]))
            report(collection, own, f"{name}, with {len(done.words)} more words, {done.blocks}")
            drawn = random.Random(0).sample(sorted(done.words), min(SIZE, len(done.words)))
            print("  drawn from them:", ", ".join(sorted(drawn)))


if __name__ == "__main__":
    main()
