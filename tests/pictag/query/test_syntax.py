import pytest
from hypothesis import given
from hypothesis import strategies as st

from dcmrm.errors import UsageError
from pictag.query.filters import bare_date_filter, field_filter, point_of, split_radius
from pictag.query.syntax import MAX_QUERY_LENGTH, Term, field_term, last_term, parse


@pytest.mark.parametrize(
    ("query", "terms"),
    [
        (" \t\n", []),
        ("dog,beach 1,000", [Term("dog,"), Term("beach"), Term("1,000")]),
        ('"red car" “blue bike”', [Term("red car", is_quoted=True), Term("blue bike", is_quoted=True)]),
        ('"5"" disk"', [Term('5" disk', is_quoted=True)]),
        ('"red car', [Term('"red'), Term("car")]),
        ('-dog -"hot dog"', [Term("dog", is_negated=True), Term("hot dog", None, True, True)]),
        ("t-shirt - --x", [Term("t-shirt"), Term("-"), Term("--x")]),
        ("TAG: dog -folder:old", [Term("dog", "tag"), Term("old", "folder", is_negated=True)]),
        ("a OR b AND c or d", [Term("a"), Term("b", is_alternative=True), Term("c"), Term("or"), Term("d")]),
        ("OR a OR", [Term("OR"), Term("a"), Term("OR")]),
        ("path:* date:soon tag:", [Term("path:*"), Term("date:soon"), Term("tag:")]),
        ("a\0b", [Term("a"), Term("b")]),
    ],
)
def test_terms(query, terms):
    assert parse(query) == terms


@given(
    st.text(st.characters(exclude_categories=["Cc"]) | st.sampled_from('" :-'), min_size=1).filter(str.strip)
)
def test_any_value_of_a_field_can_be_typed(value):
    (term,) = parse(field_term("keyword", value))
    assert (term.field, term.text, term.is_negated) == ("keyword", value, False)


def test_a_query_past_the_limit_is_refused():
    assert len(parse("a " * (MAX_QUERY_LENGTH // 2))) == MAX_QUERY_LENGTH // 2
    with pytest.raises(UsageError, match="10,000 characters"):
        parse("a" * (MAX_QUERY_LENGTH + 1))


@pytest.mark.parametrize(
    ("query", "end"),
    [
        ("dog be", ("dog ", None, "be")),
        ("dog ", ("dog ", None, "")),
        ("dog -ca", ("dog -", None, "ca")),
        ("dog tag:", ("dog ", "tag", "")),
        ('dog tag:"golden re', ("dog ", "tag", "golden re")),
        ("year:20", ("", "year", "20")),
    ],
)
def test_the_term_that_is_being_typed(query, end):
    assert last_term(query) == end


@pytest.mark.parametrize(
    ("field", "value", "bounds"),
    [
        ("year", "2019", {"gte": "2019-01-01T00:00:00", "lte": "2019-12-31T23:59:59"}),
        ("date", "2020/2", {"gte": "2020-02-01T00:00:00", "lte": "2020-02-29T23:59:59"}),
        ("date", "2019.05.17..2020", {"gte": "2019-05-17T00:00:00", "lte": "2020-12-31T23:59:59"}),
        ("date", "2021-2019", {"gte": "2019-01-01T00:00:00", "lte": "2021-12-31T23:59:59"}),
        ("date", "2019-05..", {"gte": "2019-05-01T00:00:00"}),
        ("date", "..2019", {"lte": "2019-12-31T23:59:59"}),
        ("after", "2019", {"gt": "2019-12-31T23:59:59"}),
        ("before", "2019-03", {"lt": "2019-03-01T00:00:00"}),
    ],
)
def test_dates(field, value, bounds):
    assert field_filter(field, value) == ("taken", bounds)


@pytest.mark.parametrize(
    "value", ["", "..", "0000", "2019-13", "2019-02-29", "2019..soon", "01/02/2019", "٢٠١٩"]
)
def test_what_is_no_date(value):
    assert field_filter("date", value) is None


def test_four_digits_alone_are_a_year_only_in_the_age_of_photography():
    assert bare_date_filter("2019") == field_filter("year", "2019")
    assert bare_date_filter("0042") is bare_date_filter("4711") is None


def test_ratings_and_places():
    assert field_filter("rating", "4..") == ("rating", {"gte": 4, "lte": 5})
    assert field_filter("rating", "6") is None
    assert split_radius("-33.9,18.4,500m") == ("-33.9,18.4", 0.5)
    assert split_radius("Paris") == ("Paris", 10)
    assert point_of("-33.9, 18.4") == (-33.9, 18.4)
    assert point_of("91,0") is None
