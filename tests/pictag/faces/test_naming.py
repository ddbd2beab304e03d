"""Clusters and names, on made-up vectors."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from pictag.faces import neighbours
from pictag.faces.clustering import cluster, halves
from pictag.faces.naming import NOBODY, Claim, Naming
from pictag.faces.neighbours import Space
from tests.support.faces import made_up_faces


def clustered(faces, pictures=None, earlier=None):
    count = len(faces)
    earlier = np.r_[earlier if earlier is not None else [], np.zeros(count)][:count].astype(int)
    return cluster(
        faces, np.arange(count) if pictures is None else np.array(pictures), earlier, earlier.max() + 1
    )


def placed(photos, names, **options):
    """`photos` lists who is in each, and `names` who is said to be. Returns the name of each photo's faces."""
    faces = made_up_faces([own for photo in photos for own in photo])
    starts = np.cumsum([0, *map(len, photos)])
    rows = [range(*starts[at : at + 2]) for at in range(len(photos))]
    naming = Naming(faces, np.full(len(faces), NOBODY))
    naming.place(
        Claim(name, own, len(own) == len(said), **options)
        for own, said in zip(rows, names, strict=True)
        for name in said
    )
    return [[None if name == NOBODY else name for name in naming.owners[own].tolist()] for own in rows]


def guessed(faces, owners, pictures=None, refused=None):
    pictures = np.arange(len(faces)) if pictures is None else np.array(pictures)
    owners = np.r_[owners, [NOBODY] * (len(faces) - len(owners))].astype(int)
    guesses = Naming(faces, owners).guess(pictures, clustered(faces, pictures), refused or {})
    return np.where(guesses.is_sure, guesses.people, NOBODY).tolist()


def test_the_search_in_cells_finds_the_neighbours_with_far_fewer_comparisons(monkeypatch):
    faces = made_up_faces(np.arange(6_000) // 4)
    exact = Space(faces).nearest(faces[:500], faces, 4)[0]
    monkeypatch.setattr(neighbours, "_EXACT_PAIRS", 0)
    space = Space(faces)
    assert sum(len(asking) * len(members) for asking, members in space._cells(faces, faces)) < 0.25 * 6_000**2
    assert (space.nearest(faces[:500], faces, 4)[0] == exact).mean() > 0.9


@given(st.lists(st.integers(0, 7), min_size=1, max_size=40), st.integers(0, 40))
def test_clusters_are_the_people_and_keep_their_numbers_as_faces_come(people, first):
    faces, people = made_up_faces(people), np.array(people)
    earlier = clustered(faces[: first + 1])
    numbers = clustered(faces, earlier=earlier)
    assert (numbers[: len(earlier)] == earlier).all()
    assert ((numbers[:, None] == numbers) == (people[:, None] == people)).all()


def test_two_faces_of_one_picture_stay_apart_and_a_chain_joins_nobody():
    assert len({*clustered(made_up_faces([0, 0]), [0, 0])}) == 2
    one, other = made_up_faces([0] * 8 + [1] * 8).reshape(2, 8, -1)
    between = (one.mean(axis=0) + other.mean(axis=0)) / 2
    numbers = clustered(np.vstack([one, other, between * np.linalg.norm(one[0]) / np.linalg.norm(between)]))
    assert numbers[0] != numbers[8]
    assert halves(np.vstack([one, other[:3]])).tolist() == [8, 9, 10]


def test_a_name_on_group_photos_means_the_face_that_recurs():
    assert placed([[0, 1], [2, 0, 3], [4, 0], [5]], [[0]] * 4) == [
        [0, None],
        [None, 0, None],
        [None, 0],
        [None],
    ]


def test_a_couple_who_are_always_together_stay_unplaced_until_one_is_known():
    assert placed([[0, 1]] * 3, [[0]] * 3) == [[None, None]] * 3
    assert placed([[0, 1]] * 3, [[0, 1]] * 3) == [[None, None]] * 3
    assert placed([[0, 1]] * 3 + [[1]], [[0, 1]] * 3 + [[1]]) == [[0, 1]] * 3 + [[1]]


def test_one_group_photo_teaches_nothing_and_a_turned_back_takes_no_face():
    assert placed([[0, 1]], [[0]], is_taught=True) == [[None, None]]
    assert placed([[0], [0], [1]], [[0]] * 3) == [[0], [0], [None]]
    assert placed([[0], [0], [1]], [[0]] * 3, is_taught=True) == [[0]] * 3
    assert placed([[1], [1], [1], [1]], [[1], [1], [1], [0]]) == [[1], [1], [1], [None]]


def test_a_face_between_two_people_and_one_in_doubt_get_no_name():
    faces = made_up_faces([0, 0, 0, 1])
    assert guessed(faces, [0]) == [NOBODY, 0, 0, NOBODY]
    assert guessed(np.vstack([faces[0], faces]), [0, 1]) == [NOBODY] * 5
    faces[1, -1] = 1.0
    assert guessed(faces, [0]) == [NOBODY, NOBODY, 0, NOBODY]


def test_a_rejection_and_a_face_beside_the_person_count_against_a_look_alike():
    person, brother = made_up_faces([0] * 2, spread=0.85)
    random = np.random.default_rng(1)
    faces = np.array(
        [own + np.r_[random.normal(0, 0.02, 128), 0] for own in (person, brother, brother, person)], "f"
    )
    faces *= np.linalg.norm(person) / np.linalg.norm(faces, axis=1, keepdims=True)
    assert guessed(faces, [0]) == [NOBODY, 0, 0, 0]
    assert guessed(faces, [0], refused={0: [1]}) == [NOBODY, NOBODY, NOBODY, 0]
    assert guessed(faces, [0], pictures=[0, 0, 1, 2]) == [NOBODY, NOBODY, NOBODY, 0]


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 5)), min_size=3, max_size=30))
def test_a_guess_is_right_and_no_name_has_two_faces_in_a_picture(faces):
    people, pictures = [0, 1, *(own for own, _ in faces)], [0, 1, *(own for _, own in faces)]
    names = [0, 1, *guessed(made_up_faces(people), [0, 1], pictures)[2:]]
    named = [(name, picture) for name, picture in zip(names, pictures, strict=True) if name != NOBODY]
    assert len(named) == len({*named})
    assert {*named} == {(own, picture) for own, picture in zip(people, pictures, strict=True) if own < 2}
