import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dcmrm.errors import DcmrmError
from pictag.exchange.labels import read_labels

EXPECTED = {"a.jpg": ("dog", "sea"), "trip/b.jpg": ("Zoë",)}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("labels")


@pytest.fixture(scope="module")
def read(folder):
    """The keywords by relative path, and the problems by line."""

    def read(text):
        (folder / "labels.csv").write_bytes(text.encode() if isinstance(text, str) else text)
        labels = read_labels(folder / "labels.csv")
        rows = {row.path.relative_to(folder).as_posix(): row.keywords for row in labels.rows}
        return rows, {problem.line: problem.reason for problem in labels.problems}

    return read


@pytest.mark.parametrize(
    "text",
    [
        "file,tags\na.jpg,dog;sea\ntrip/b.jpg,Zoë\n",
        "\ufeffFile,Tags\r\na.jpg,dog;sea\r\ntrip\\b.jpg,Zoë\r\n,\r\n,\r\n",
        'sep=;\nfile;tags\na.jpg;"dog;sea"\ntrip/b.jpg;Zoë',
        "file;tags\na.jpg;dog;sea\ntrip/b.jpg;Zoë",
        "file\ttags\ra.jpg\tdog;sea\rtrip/b.jpg\tZoë",
        "My holiday,,\n\n,file , tags\n, a.jpg , dog ; sea ;\n\n,./trip/b.jpg,Zoë",
        '"Keywords","Rating","File name"\n"dog;sea","5","a.jpg"\n"Zoë","","trip/b.jpg"',
        "file,tags,tags\na.jpg,dog,sea\ntrip/b.jpg,Zoë",
        "file,tags\na.jpg,dog\ntrip/b.jpg,Zoë\nfile,tags\ntrip/../a.jpg,sea;dog",
        'file,tags\na.jpg,"dog\nsea"\ntrip/b.jpg,Zoë',
    ],
)
def test_ways_of_saving_make_no_difference(read, text):
    assert read(text) == (EXPECTED, {})


def test_keywords_stay_as_typed(read):
    rows, _ = read('file,tags\na.jpg,"St. Ives;007;Paris, France;東京;Tiger;tiger;12"" single"\nb.jpg,')
    assert rows == {
        "a.jpg": ("St. Ives", "007", "Paris, France", "東京", "Tiger", "tiger", '12" single'),
        "b.jpg": (),
    }


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("c.jpg,sky,sun", "more cells than the header"),
        (",sky", "names no file"),
        ('c.jpg,"sky', 'closing " is missing'),
        ("C:\\Photos\\c.jpg,sky", "on a Windows drive"),
        ("c.jpg," + "x" * 501, "over 500 characters"),
        ("c.jpg," + "x" * 200_000, "too long"),
        ("c.jpg," + ";".join(map(str, range(1001))), "limit of 1,000 tags"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_row_is_reported_with_its_line_and_the_others_apply(read, row, reason):
    rows, problems = read(f"file,tags\na.jpg,dog;sea\n{row}\ntrip/b.jpg,Zoë\n")
    assert rows == EXPECTED
    assert list(problems) == [3]
    assert reason in problems[3]


def test_lines_are_counted_as_an_editor_shows_them(read, folder):
    read('Title\n\nfile,tags\na.jpg,"dog\nsea"\n\nb.jpg,cat')
    assert [row.line for row in read_labels(folder / "labels.csv").rows] == [4, 7]


def test_a_name_finds_the_file_in_its_other_unicode_form(read, folder):
    (folder / "cafe\u0301.jpg").touch()
    [name] = read("file,tags\ncaf\u00e9.jpg,cup")[0]
    assert (folder / name).exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header"),
        ("a.jpg,dog\nb.jpg,cat", "no header"),
        ("file,file,tags\n", "two columns are named 'file'"),
        ('file,tags\na.jpg,"sky, sun"\nb.jpg,"sky, sea"', "line 2: the tags look separated by commas"),
        ("file,tags\na.jpg,Zoë".encode("cp1252"), "line 2: .*'CSV UTF-8'"),
    ],
)
def test_a_file_that_cannot_be_used_says_why(read, text, message):
    with pytest.raises(DcmrmError, match=message):
        read(text)


def test_a_semicolon_settles_that_commas_belong_to_the_keywords(read):
    rows, _ = read('file,tags\na.jpg,"Paris, France;"\nb.jpg,"Lyon, France"')
    assert rows == {"a.jpg": ("Paris, France",), "b.jpg": ("Lyon, France",)}


keywords = st.text(st.sampled_from("aé東 ,|\"'.1"), max_size=6).map(str.strip).filter(bool)


@given(st.lists(st.lists(keywords, unique=True, max_size=4), max_size=5), st.sampled_from(",;\t|"))
def test_whatever_a_spreadsheet_writes_reads_back(read, photos, delimiter):
    expected = {f"{number}.jpg": tuple(words) for number, words in enumerate(photos)}
    text = io.StringIO()
    rows = [(name, ";".join(words) + ";") for name, words in expected.items()]
    csv.writer(text, delimiter=delimiter).writerows([("file", "tags"), *rows])
    assert read(text.getvalue()) == (expected, {})


def test_corels_training_labels(shared_data):
    labels = read_labels(shared_data / "corel5k" / "train.csv")
    assert (len(labels.rows), labels.problems) == (4500, ())
    assert labels.rows[0].keywords == ("city", "mountain", "sky", "sun")
    assert all(row.path.is_file() for row in labels.rows)


@pytest.mark.parametrize("others", ["dog;sea", "dog", "dog;sea;", '"Paris, France;cafe"'])
def test_a_comma_list_in_one_row_is_reported(read, others):
    rows, problems = read(f'file,tags\na.jpg,{others}\nb.jpg,"sky, sun"\nc.jpg,{others}')
    assert list(rows) == ["a.jpg", "c.jpg"]
    assert "'sky, sun'" in problems[3]


def test_a_comma_beside_a_semicolon_is_doubted_if_its_parts_are_keywords(read):
    _, problems = read('file,tags\na.jpg,sky;sun\nb.jpg,"sky, sun;sea"\nc.jpg,"sky, sun;sea;"')
    assert list(problems) == [3]


@pytest.mark.parametrize("header", ["file,tags,keywords", "path,keywords,title", "file,tags,scores"])
def test_peoples_own_columns_do_not_make_an_export(read, header):
    assert read(f"{header}\na.jpg,dog,x") == ({"a.jpg": ("dog",)}, {})
