"""Fits the constants of an encoder's profile that turn cosines into probabilities, and prints them.

Usage: python -m benchmarks.calibration DATA VECTORS [--encoder NAME]

DATA holds coco/ and flickr300/, of which only the photos for tuning are read. VECTORS keeps them once encoded.
"""

import argparse
import pickle
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_expit, logit

from benchmarks import everyday_data
from benchmarks.recipe import HOME
from dcmrm.engine.analysis import OfflineAnalyzer
from dcmrm.engine.finder import WordFinder
from dcmrm.model.evidence import Photo, make_vocabulary, stack, word_vectors
from dcmrm.model.hierarchy import Hierarchy
from dcmrm.model.text_match import PHRASE, SENTENCE, TextMatch, encode_text
from dcmrm.model.text_space import TextSpace
from dcmrm.model.zero_shot import ZeroShot
from dcmrm.regions import NO_REGIONS, Regions, pack_region
from dcmrm.words import MATCH_FROM
from pictag.encoders.catalog import DEFAULT_ENCODER, open_encoder
from pictag.media.read import open_picture
from pictag.query.plan import text_length
from pictag.vocabulary.lexicon import default_lexicon

WORD_CONSTANTS = (
    "slope",
    "offset",
    "prior_weight",
    "distinctness",
    "region_shares",
    "rivalry",
    "kinds_weight",
)


def encoded(encoder, paths, folder):
    """The photos by their files' names."""
    kept = folder / f"{encoder.recipe}-everyday.pickle"
    if not kept.exists():
        photos = {}
        for path in paths:
            whole, regions, _ = encoder.encode_regions(open_picture(path, encoder.side))
            packed = b"".join(pack_region(region, whole) for region in regions)
            photos[path.name] = Photo(path.name, whole, regions=Regions(packed))
        folder.mkdir(parents=True, exist_ok=True)
        kept.write_bytes(pickle.dumps(photos))
    return pickle.loads(kept.read_bytes())


def fitted(constants, names, log_odds, truth):
    """The constants with those named chosen so that `log_odds(constants)` fits the truth best."""
    start = [np.atleast_1d(getattr(constants, name)) for name in names]
    units = np.maximum(np.abs(np.concatenate(start)), 0.5)

    def with_values(values):
        parts = np.split(values * units, np.cumsum(list(map(len, start)))[:-1])
        given = (tuple(own.tolist()) if len(own) > 1 else own.item() for own in parts)
        return replace(constants, **dict(zip(names, given, strict=True)))

    def loss(values):
        return -log_expit(np.where(truth, 1, -1) * log_odds(with_values(values))).sum(dtype=float)

    options = {"eps": 2e-3, "maxiter": 60}
    best = with_values(minimize(loss, np.concatenate(start) / units, method="SLSQP", options=options).x)
    for name in names:
        print(f"{name}={np.round(getattr(best, name), 2).tolist()},")
    return best


def fit_words(encoder, photos, things):
    """On COCO's things, and on the model-labelled words of `everyday_words.tsv`."""
    words = default_lexicon()
    rows = {own: row for row, word in enumerate(words) for own in word.forms}
    rows |= {word.word: row for row, word in enumerate(words)}
    cases = [
        (path.name, rows[everyday_data.SPELLINGS.get(word, word)], word in shown)
        for word in sorted(set().union(*things.values()))
        for path, shown in things.items()
    ]
    for name, right, wrong in everyday_data.table("everyday_words.tsv"):
        cases += [(name, rows[word], word in right.split(", ")) for word in f"{right}, {wrong}".split(", ")]
    names, columns, truth = zip(*cases, strict=True)
    names, places = np.unique(names, return_inverse=True)
    vocabulary, hierarchy = make_vocabulary(words, encoder.profile, encoder.encode_texts), Hierarchy.of(words)

    def log_odds(constants, shown):
        profile = replace(encoder.profile, zero_shot=constants)
        space = replace(vocabulary.space, profile=profile)
        vars(space)["spread"] = vocabulary.space.spread
        scores = ZeroShot.of(replace(vocabulary, profile=profile, space=space)).log_odds(shown, hierarchy)
        return hierarchy.lift(scores)[places, list(columns)]

    own = [photos[name] for name in names]
    best = fitted(encoder.profile.zero_shot, WORD_CONSTANTS, lambda each: log_odds(each, own), truth)
    bare = [replace(photo, regions=NO_REGIONS) for photo in own]
    fitted(best, ["without_regions"], lambda each: log_odds(each, bare), truth)

    scores, truth = log_odds(best, own), np.array(truth)
    is_thing = np.arange(len(cases)) < len(things) * len(set().union(*things.values()))
    print("\n| threshold | things: P | R | judged words: P | R |\n|---|---|---|---|---|")
    for threshold in (0.3, 0.35, 0.4, 0.45, 0.5):
        found = scores >= logit(threshold)
        shares = (
            f"{(found & truth & part).sum() / (whole & part).sum():.3f}"
            for part in (is_thing, ~is_thing)
            for whole in (found, truth)
        )
        print(f"| {threshold} | {' | '.join(shares)} |")


def fit_texts(encoder, photos, captions):
    """On the model-labelled `everyday_phrases.tsv`. The offset for sentences is set so that captions match."""
    space, names = TextSpace.of(encoder.encode_texts, encoder.profile), list(photos)
    vectors, regions = stack(list(photos.values())), [photo.regions for photo in photos.values()]

    def log_odds(constants, text):
        own, length = replace(space, profile=replace(space.profile, search=constants)), text_length(text)
        vars(own).update(spread=space.spread, common_directions=space.common_directions)
        return TextMatch.of(encode(text, length), length, own, words_in(text)).log_odds(vectors, regions)

    encode = cache(
        lambda text, length: encode_text(text, length, encoder.encode_texts, space.profile.prompts)
    )
    lexicon = default_lexicon()
    finder = WordFinder(OfflineAnalyzer(), lexicon)

    @cache
    def words_in(text):
        words = [lexicon[row] for row in finder.find([text])[0] if not lexicon[row].hint]
        return word_vectors(words, encoder.encode_texts, encoder.profile)

    cases, start = {}, encoder.profile.search
    for text, *judged in everyday_data.table("everyday_phrases.tsv"):
        right, wrong, doubted = (set(own.split()) for own in judged)
        # Where the best eight ran out of right photos, all the others are wrong too.
        rest = [
            names[at] for at in np.argsort(-log_odds(start, text))[80 if right and len(wrong) < 4 else 0 :]
        ]
        if 1 < text_length(text) <= PHRASE:
            cases[text] = {names.index(name): name in right for name in {*right, *wrong, *rest} - doubted}
    truth = np.array([own for case in cases.values() for own in case.values()])

    # Log-odds are linear in the weights.
    terms = [
        np.concatenate(
            [log_odds(replace(start, phrase=own), text)[list(case)] for text, case in cases.items()]
        )
        for own in np.eye(len(start.phrase)).tolist()
    ]
    best = fitted(start, ["phrase"], lambda own: np.dot(own.phrase, terms), truth)
    found = np.dot(best.phrase, terms) >= logit(MATCH_FROM)
    print(f"{len(cases)} phrases: precision {truth[found].mean():.2f}, recall {found[truth].mean():.2f}")
    own = [
        log_odds(start, text)[names.index(path.name)]
        for path, texts in list(captions.items())[::2]
        if text_length(text := texts[0].rstrip(" .")) >= SENTENCE
    ]
    print(f"The least log-odds of {len(own)} captions' own photos: {np.round(np.sort(own)[:5], 1)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("vectors", type=Path)
    parser.add_argument("--encoder", default=DEFAULT_ENCODER)
    parser.add_argument("--home", type=Path, default=HOME)
    parser.add_argument("--texts-only", action="store_true", help="leave out the words of the lexicon")
    arguments = parser.parse_args()
    encoder, things = (
        open_encoder(arguments.encoder, arguments.home),
        everyday_data.coco(arguments.data, "tune"),
    )
    captions = dict(list(everyday_data.captions(arguments.data).items())[::2])
    photos = encoded(encoder, [*things, *captions], arguments.vectors)
    if not arguments.texts_only:
        fit_words(encoder, photos, things)
    fit_texts(encoder, photos, captions)


if __name__ == "__main__":
    main()
