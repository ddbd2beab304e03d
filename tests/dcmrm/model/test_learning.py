"""Teaching, on vectors in clusters that lie as SigLIP's do: 0.85 alike within a subject and 0.6 between."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dcmrm.errors import DcmrmError
from dcmrm.model import screening, tagger
from dcmrm.model.evidence import Photo, Settings, Vocabulary
from dcmrm.model.explanation import explain
from dcmrm.model.hierarchy import MAX_ANCESTORS, Hierarchy
from dcmrm.model.learning import learn, relearn, statistics_of
from dcmrm.model.selection import TAG_FROM
from dcmrm.model.tagger import Model
from dcmrm.profile import CLASSIC, SIGLIP
from dcmrm.words import MATCH_FROM, Word

SUBJECTS = BEAGLE, CAT, CRANE, CRANE_FLY, BEACH, CAR = range(6)
DOG, BIRD, ANIMAL, REX, PARK = range(6, 11)
AXES = np.eye(96, dtype=np.float32)
WORDS = (
    Word("beagle", ("dog",)),
    Word("cat", ("animal",)),
    Word("crane", ("bird",)),
    Word("crane fly"),
    Word("beach"),
    Word("car"),
    Word("dog", ("animal",)),
    Word("bird", ("animal",)),
    Word("animal"),
    Word("Rex", is_name=True),
    Word("Park", is_name=True),
)
# The last axis is what all photos share, and the one before it what all texts share.
VECTORS = np.array(
    [(0.6 * AXES[row] + 0.8 * AXES[-2]) * (not word.is_name) for row, word in enumerate(WORDS)], "f"
)
VOCABULARY = Vocabulary(WORDS, VECTORS, SIGLIP)
UNREAD = Vocabulary(WORDS, None, SIGLIP)


def collection(each=20, seed=0):
    """Photo n shows subject n % 6."""
    random = np.random.default_rng(seed)
    noise = 0.044 * random.normal(size=(6 * each, 96)) * (np.arange(96) > 16) * (np.arange(96) < 94)
    return [
        Photo(random.bytes(8).hex(), (0.5 * AXES[at % 6] + 0.77 * AXES[-1] + own).astype("f"))
        for at, own in enumerate(noise)
    ]


def say(photos, places, **said):
    for at in places:
        photos[at] = replace(photos[at], **said)


def learnt(photos, vocabulary=VOCABULARY, **settings):
    examples = [photo for photo in photos if photo.keywords or photo.rejections or photo.captioned]
    return learn(vocabulary, examples, photos, statistics_of(vocabulary, photos), Settings(**settings))


def tags(model, photos, top=None):
    return [[row for row, _ in own] for own in model.tag(photos, top)]


def carriers(model, photos, row):
    return [at for at, own in enumerate(tags(model, photos)) if row in own]


@pytest.mark.parametrize("count", [1, 6, 120])
def test_untaught_photos_get_their_subject_and_its_parent(count):
    photos = collection()[:count]
    expected = [{BEAGLE, DOG}, {CAT}, {CRANE, BIRD}, {CRANE_FLY}, {BEACH}, {CAR}] * 20
    assert [set(own) for own in tags(learnt(photos), photos)] == expected[:count]


def test_a_parent_follows_only_from_the_right_sense():
    photos = collection()
    scores = learnt(photos).probabilities(photos)
    assert scores[CRANE, ANIMAL] >= scores[CRANE, BIRD] >= scores[CRANE, CRANE] > 0.5
    assert scores[CRANE_FLY, BIRD] < 0.05


@pytest.mark.parametrize("vocabulary", [VOCABULARY, UNREAD])
@pytest.mark.parametrize("examples", [1, 3, 5])
def test_a_name_spreads_to_its_subject_alone(vocabulary, examples):
    photos = collection()
    say(photos, range(0, 6 * examples, 6), keywords=(REX,))
    assert carriers(learnt(photos, vocabulary), photos, REX) == list(range(0, 120, 6))


def test_a_name_spreads_to_photos_that_have_other_keywords():
    photos = [replace(photo, keywords=(at % 6,)) for at, photo in enumerate(collection())]
    say(photos, (0, 6, 12), keywords=(BEAGLE, REX))
    assert carriers(learnt(photos), photos, REX) == list(range(0, 120, 6))


@pytest.mark.parametrize("meet", [False, True])
def test_two_names_for_like_subjects_are_told_apart_unless_they_meet(meet):
    photos = collection()
    for at in range(0, 120, 6):
        photos[at] = replace(photos[at], vector=photos[at].vector + 0.2 * AXES[12 + at // 6 % 2])
    say(photos, (0, 12, 24), keywords=(REX,))
    say(photos, (6, 18, 30), keywords=(PARK,))
    say(photos, [36], keywords=(REX, PARK) if meet else (REX,))
    scores = learnt(photos).probabilities(photos)[:, REX]
    assert scores[48::12].min() > 0.5
    assert (np.median(scores[42::12]) > 0.25) == meet


def test_a_keyword_on_unlike_photos_does_not_spread():
    photos = collection()
    say(photos, range(6), keywords=(PARK,))
    assert carriers(learnt(photos), photos, PARK) == list(range(6))


def test_a_missing_keyword_is_no_rejection():
    photos = collection(40)
    say(photos, range(1, 240, 6), keywords=(PARK,))
    say(photos, (1, 7), keywords=(CAT,))
    assert carriers(learnt(photos), photos, CAT) == list(range(1, 240, 6))


def test_a_rejection_holds_covers_kinds_and_counts_against_similar_photos():
    photos = collection()
    before = learnt(photos).probabilities(photos)
    say(photos, [0], rejections=(DOG,))
    model = learnt(photos)
    after = model.probabilities(photos)
    assert not {DOG, BEAGLE} & {*tags(model, photos, top=len(WORDS))[0]}
    assert (after[6::6, DOG] < 0.8 * before[6::6, DOG]).all()
    assert after[CAT::6, CAT] == pytest.approx(before[CAT::6, CAT], abs=0.01)


def test_a_rejection_yields_to_a_nearer_exemplar():
    photos = collection()
    twins = [replace(photo, id=f"twin {photo.id}", vector=photo.vector + 0.01) for photo in photos[:7:6]]
    say(photos, [0], rejections=(REX,))
    say(photos, [6], keywords=(REX,))
    assert carriers(learnt(photos), twins, REX) == [1]


@pytest.mark.parametrize(
    ("confirmed", "rejected", "spared"), [(4, 1, 0.8), (2, 2, 0.5), (1, 4, 0.2), (9, 1, 0.8)]
)
def test_equally_near_exemplars_and_rejections_vote(confirmed, rejected, spared):
    photos = collection()
    twins = [replace(photos[0], id=f"twin {number}") for number in range(confirmed + rejected)]
    say(twins, range(confirmed), keywords=(REX,))
    say(twins, range(confirmed, len(twins)), rejections=(REX,))
    assert learnt(photos + twins).scorer.exemplars.read(photos[:1]).spared == pytest.approx(spared, abs=0.01)


def test_a_word_with_no_vector_and_no_example_is_a_tag_only_to_fill_top():
    photos = [replace(photo, text={CAR: 50}) for photo in collection(1)]
    model = learnt(photos, UNREAD)
    assert tags(model, photos) == [[]] * 6
    assert [len(own) for own in tags(model, photos, 4)] == [4] * 6


def test_text_settles_a_doubt_but_does_not_overrule_the_picture():
    photos = collection()
    doubtful = Photo("doubtful", photos[CAR].vector + 0.23 * AXES[BEACH])
    model = learnt(photos)
    assert 0.15 < model.probabilities([doubtful])[0, BEACH] < MATCH_FROM
    named = [replace(photo, text={BEACH: 3}) for photo in (doubtful, photos[CAR])]
    assert carriers(model, [doubtful, *named], BEACH) == [1]


def test_validation_turns_off_text_that_misleads():
    def text_weight(shift):
        random = np.random.default_rng(0)
        kinds = random.choice([REX, PARK], 120).tolist()
        photos = [
            replace(photo, keywords=(kind,), text={[REX, PARK][(kind == PARK) ^ shift]: 1})
            for photo, kind in zip(collection(), kinds, strict=True)
        ]
        return learnt(photos, UNREAD).scorer.text_weight

    assert text_weight(shift=True) == 0
    assert text_weight(shift=False) >= 2


def test_a_caption_teaches_only_what_the_picture_can_show():
    photos = collection()
    say(photos, range(CAT, 120, 6), captioned=(CAT, CAR))
    model = learnt(photos)
    assert model.accuracy[CAT].examples == 20
    assert carriers(model, photos, CAR) == list(range(CAR, 120, 6))


def test_the_owners_word_goes_before_its_parents():
    photos = collection()
    say(photos, (0, 6, 12), keywords=(BEAGLE,))
    assert tags(learnt(photos, UNREAD), photos[::6], top=1) == [[BEAGLE]] * 20


def test_keywords_beyond_the_landmarks_still_count():
    photos = [replace(photo, keywords=(at % 6,)) for at, photo in enumerate(collection(40))]
    say(photos, [200], keywords=(CRANE, REX))
    model = learnt(photos, UNREAD, landmarks=60)
    assert len(model.scorer.exemplars.ids) == 60
    assert photos[200].id in model.scorer.exemplars.ids
    assert model.accuracy[CAR].examples == 40
    assert tags(model, collection(1, seed=1)[3:], top=1) == [[CRANE_FLY], [BEACH], [CAR]]


@pytest.mark.parametrize("kept", [0, 3, 100, -100])
def test_a_damaged_model_names_its_remedy(kept):
    with pytest.raises(DcmrmError, match="Learn it again"):
        Model.from_bytes(learnt(collection(1)).to_bytes()[:kept])


def test_another_format_is_refused(monkeypatch):
    data = learnt(collection(1)).to_bytes()
    monkeypatch.setattr(tagger, "FORMAT", tagger.FORMAT + 1)
    with pytest.raises(DcmrmError, match="Learn it again"):
        Model.from_bytes(data)


ROWS = st.sets(st.integers(0, len(WORDS) - 1), max_size=3)


@given(
    st.lists(st.tuples(st.integers(0, 7), ROWS, ROWS, ROWS), min_size=1, max_size=10),
    st.sampled_from([VOCABULARY, UNREAD, replace(UNREAD, profile=CLASSIC)]),
)
@pytest.mark.filterwarnings("error")
def test_any_small_collection_gives_sound_repeatable_explicable_tags(described, vocabulary):
    vectors = [*(photo.vector for photo in collection(2)[:7]), np.zeros(96, np.float32)]
    photos = [
        Photo(str(at), vectors[kind], (*said,), (*rejected - said,), (*text,), dict.fromkeys(text, 1))
        for at, (kind, said, rejected, text) in enumerate(described)
    ]
    model = learnt(photos, vocabulary)
    assert learnt(photos[::-1], vocabulary).to_bytes() == model.to_bytes()
    stored = Model.from_bytes(model.to_bytes())
    for top in (None, 3):
        for photo, own in zip(photos, model.tag(photos, top), strict=True):
            assert stored.tag([photo], top) == [own]
            scores = [score for _, score in own]
            assert scores == sorted(scores, reverse=True)
            assert all(0 < score <= 1 for score in scores)
            assert not {*photo.rejections} & {*dict(own)}
            assert len(own) == top or photo.rejections or not top
            assert {*photo.keywords} <= {*dict(own)} or top
    for row in (DOG, REX):
        found = explain(model, photos[0], row)
        assert sum(step.added for step in found.steps) == pytest.approx(found.probability)
        assert found.tagged == (row in tags(model, photos[:1])[0])


def test_a_model_follows_its_profile_and_keeps_it_when_stored():
    photos = collection(2)
    flat = replace(SIGLIP, zero_shot=replace(SIGLIP.zero_shot, slope=1.0))
    usual, model = (
        learn(vocabulary, [], photos, statistics_of(vocabulary, photos))
        for vocabulary in (VOCABULARY, replace(VOCABULARY, profile=flat))
    )
    stored = Model.from_bytes(model.to_bytes())
    assert all(usual.tag(photos))
    assert not any(stored.tag(photos))
    assert stored.scorer.zero_shot.constants == flat.zero_shot


SAME_ROWS = np.arange(len(WORDS))
CORRECTIONS = {
    "a new name": ((0, 6, 12), {"keywords": (REX,)}, {REX}),
    "a rejection": ((0,), {"rejections": (DOG,), "keywords": ()}, {DOG, BEAGLE}),
}


@pytest.mark.parametrize("landmarks", [4500, 60])
@pytest.mark.parametrize(("places", "said", "words"), CORRECTIONS.values(), ids=CORRECTIONS)
def test_relearning_agrees_with_learning_afresh_and_leaves_other_words(places, said, words, landmarks):
    photos = [
        replace(photo, keywords=(at % 6,) * (at > 60 and at % 5 < 3))
        for at, photo in enumerate(collection(40))
    ]
    old = Model.from_bytes(learnt(photos, landmarks=landmarks).to_bytes())
    say(photos, places, is_corrected=True, **said)
    corrected = [photos[at] for at in places]
    new, touched = relearn(old, VOCABULARY, SAME_ROWS, [], corrected, photos, settings=Settings(landmarks))
    assert set(np.flatnonzero(touched)) == words
    afresh = learnt(photos, landmarks=landmarks)
    for row in words:
        on_the_line = np.flatnonzero(np.abs(afresh.probabilities(photos)[:, row] - TAG_FROM) < 0.01)
        assert {*carriers(new, photos, row)} ^ {*carriers(afresh, photos, row)} <= {*on_the_line}
    assert (new.selection.frequency == old.selection.frequency)[~touched].all()
    assert tags(new, photos[CAR::6]) == tags(old, photos[CAR::6])


def test_the_weights_do_not_depend_on_which_photo_was_corrected_last():
    photos = [replace(photo, keywords=(at % 6,)) for at, photo in enumerate(collection(40))]
    weights = []
    for at in (7, 100):
        own = list(photos)
        say(own, [at], is_corrected=True)
        weights.append(learnt(own).scorer.calibration.weights)
    assert weights[0] == pytest.approx(weights[1], abs=1e-5)


def test_no_exemplar_is_counted_at_a_rejected_photo():
    photos = collection(40)
    say(photos, range(BEACH + 6, 240, 6), keywords=(BEACH,))
    say(photos, [BEACH], rejections=(BEACH,), is_corrected=True)
    exemplars = learnt(photos, landmarks=3).scorer.exemplars
    given = exemplars.given[[exemplars.rows.tolist().index(BEACH)]].toarray()[0]
    assert (given.sum(), given[exemplars.ids.tolist().index(photos[BEACH].id)]) == (39, 0)


def test_screening_finds_the_photos_that_change_and_scores_few_others(monkeypatch):
    monkeypatch.setattr(screening, "_HEAD", 40)
    monkeypatch.setattr(screening, "_PROBES", 8)
    photos = [photo for at, photo in enumerate(collection(500)) if at % 6 or at < 900]
    old = learnt(photos)
    say(photos, (0, 6, 12), keywords=(REX,), is_corrected=True)
    new, touched = relearn(old, VOCABULARY, SAME_ROWS, [], photos[:13:6], photos)
    vectors = screening.Vectors(
        np.array([own.id for own in photos], "S"), np.array([own.vector for own in photos])
    )
    scored, photos_at = [], screening.Vectors.photos
    monkeypatch.setattr(screening.Vectors, "photos", lambda own, at: scored.extend(at) or photos_at(own, at))
    found = screening.affected(old, new, SAME_ROWS, touched, MATCH_FROM, photos[:13:6], vectors)
    assert set(found) == {photos[at].id for at in carriers(new, photos, REX)}
    assert 150 == len(found) < len(scored) < len(photos) / 5


def test_screening_with_the_same_words_finds_the_same_photos_with_half_the_products(monkeypatch):
    photos = collection(40)
    old = learnt(photos)
    say(photos, (CAR, CAR + 6), rejections=(CAR,), is_corrected=True)
    corrected = [photos[CAR], photos[CAR + 6]]
    new, touched = relearn(old, VOCABULARY, SAME_ROWS, [], corrected, photos)
    vectors = screening.Vectors(
        np.array([own.id for own in photos], "S"), np.array([own.vector for own in photos])
    )
    kind, scored = type(old.scorer.zero_shot), []
    log_odds = kind.log_odds
    monkeypatch.setattr(
        kind, "log_odds", lambda own, batch, *more: scored.extend(batch) or log_odds(own, batch, *more)
    )

    def screen(same_words):
        scored.clear()
        arguments = SAME_ROWS, touched, MATCH_FROM, corrected, vectors
        return screening.affected(old, new, *arguments, same_words=same_words), len(scored)

    (found, products), (expected, all_products) = screen(True), screen(False)
    assert found == expected
    assert {own.id for own in corrected} <= {*found} <= {own.id for own in photos[CAR::6]}
    assert 2 * products == all_products


def test_a_long_chain_of_parents_takes_room_by_its_length():
    words = [Word(str(row), (str(row + 1),)) for row in range(3000)]
    assert Hierarchy.of(words).above.nnz <= len(words) * (1 + MAX_ANCESTORS)
