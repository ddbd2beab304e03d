import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dcmrm.errors import UsageError
from pictag.store.clauses import Ranked, ranked_clause
from pictag.store.orders import cursor_of, place_of


def test_a_cursor_holds_its_place():
    assert place_of(cursor_of([0.25, -5, 2**63 - 1]), "best") == [0.25, -5, 2**63 - 1]


@pytest.mark.parametrize(
    "cursor",
    [
        "?",
        "é",
        *map(
            cursor_of,
            [[5, 1], ["x", 5, 1], [1.0, 2**63, 1], [1e300, 5, 1], [1.0, 5, 2**63], [1.0, 5, "a"], "abc", 7],
        ),
    ],
)
def test_a_foreign_cursor_is_refused(cursor):
    with pytest.raises(UsageError, match="first page"):
        place_of(cursor, "best")


@given(st.integers(2, 60_000))
def test_any_number_of_ranked_photos_fits_one_request_in_order(count):
    ids = list(map(str, range(count)))
    clauses = ranked_clause(Ranked(ids, np.linspace(1, 0.1, count)))["bool"]["should"]
    groups = [clause["constant_score"]["filter"]["ids"]["values"] for clause in clauses]
    scores = [clause["constant_score"]["boost"] for clause in clauses]
    assert [own for group in groups for own in group] == ids
    assert (scores, len({*scores[:100]})) == (sorted(scores, reverse=True), min(count, 100))
    assert max(map(len, groups)) <= 10_000
    assert len(clauses) <= 150
    assert all(len(group) == 1 for group in groups[:100])
