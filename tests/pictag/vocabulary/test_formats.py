import io
import zipfile
from dataclasses import replace

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dcmrm.errors import FileError, UsageError
from dcmrm.words import Word, word_key
from pictag.encoders.catalog import open_encoder
from pictag.vocabulary.entries import tidy
from pictag.vocabulary.lexicon import FORMATS, default_lexicon, read_lexicon, write_lexicon
from pictag.vocabulary.terms import as_terms, broader_terms
from tests.conftest import Notes

TABLE = [
    ["Term", "Broader term", "Use for"],
    ["Herons", "Wildlife", "Ardeidae; Egrets"],
    ["Crêpes", "Food", ""],
    ["Walls, ruined", "Sites", "Remains"],
]
WORDS = [
    Word("Herons", ("Wildlife",), ("Ardeidae", "Egrets")),
    Word("Crêpes", ("Food",)),
    Word("Walls, ruined", ("Sites",), ("Remains",)),
    *map(Word, ("Wildlife", "Food", "Sites")),
]
SKOS = """
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix xl: <http://www.w3.org/2008/05/skos-xl#> .
@prefix : <http://example.org/> .
:scheme a skos:ConceptScheme ; skos:prefLabel "Our terms"@en .
:birds skos:prefLabel "Birds"@en, "Vögel"@de ; skos:altLabel "Aves"@la ; skos:narrower :crane ;
    skos:scopeNote "Live birds."@en, "Lebende Vögel."@de .
:crane skos:prefLabel "Cranes"@en-GB, "Kraniche"@de .
:hoist xl:prefLabel :label ; skos:broader :machines, <http://elsewhere.example/1> .
:label xl:literalForm "Cranes"@en .
:machines a skos:Collection ; skos:prefLabel "Machines"@en, "Maschinen"@de .
:old skos:prefLabel "Fowl"@en ; <http://www.w3.org/2002/07/owl#deprecated> true .
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("formats")


@pytest.fixture(scope="module")
def read(folder):
    def read(content, name="words.txt", **options):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_lexicon(folder / name, **options)

    return read


def as_csv(rows, delimiter=",", end="\r\n"):
    return "".join(
        delimiter.join(f'"{own}"' if delimiter in own else own for own in row) + end for row in rows
    )


def as_xlsx(*sheets):
    book, data = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(data)
    return data.getvalue()


def as_zip(name, content):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return data.getvalue()


def links(words):
    return {word.word: (set(word.parents), set(word.forms), word.is_heading) for word in words}


def test_the_reported_files_agree(shared_data):
    files = sorted((shared_data / "reported" / "vocabularies").iterdir())
    lexicons = [{word.word: word for word in read_lexicon(file)} for file in files]
    shared = set.intersection(*map(set, lexicons))
    facts = [{name: (broader_terms(own[name], own), own[name].forms) for name in shared} for own in lexicons]
    assert len(shared) == 13
    assert facts[0] == facts[1] == facts[2]
    assert (facts[0]["Birds"], facts[0]["Cafés"]) == ((("Animals",), ("Aves",)), (("Built environment",), ()))
    assert lexicons[0]["Buildings, ruined"].forms == ("Ruins",)
    assert [word.word for word in lexicons[2].values() if word.is_heading] == ["SUBJECTS"]


@pytest.mark.parametrize("name", ["terms.csv", "terms.txt"])
@pytest.mark.parametrize(
    "content",
    [
        as_csv(TABLE).encode("utf-8-sig"),
        as_csv(TABLE).encode("cp1252"),
        as_csv(TABLE, "\t").encode("utf-16"),
        as_csv(TABLE, ";").encode("cp1252"),
        as_csv(TABLE, "|", "\r"),
        "sep=;\n" + as_csv(TABLE, ";"),
        as_csv([["Keywords", "", ""], ["As of May"], [], TABLE[0], ["", "", ""], *TABLE[1:], [], TABLE[0]]),
        as_csv([[" TERM ", "broader_terms", "Synonym(s)"], *TABLE[1:]]),
        as_csv([["", *reversed(row), ""] for row in TABLE]),
        as_csv([TABLE[0], ["Herons", "Wildlife", "Ardeidae"], ["", "WILDLIFE", "Egrets"], *TABLE[2:]]),
        as_csv([TABLE[0], ["Herons", "Wildlife", "Ardeidae, Egrets"], *TABLE[2:]]),
        as_csv([[*TABLE[0], "USE"], [*TABLE[1][:2], "Ardeidae"], *TABLE[2:], ["Egrets", "", "", "herons"]]),
        as_xlsx(TABLE),
        as_xlsx([["About this file"]], [["Our terms"], [], *([None, *row] for row in TABLE)]),
    ],
    ids=range(14),
)
def test_ways_of_saving_a_table_make_no_difference(read, content, name):
    assert read(content, name) == WORDS


def test_a_tables_other_columns(read):
    notes = Notes()
    rows = [
        ["Term", "NT", "SN", "UF", "Added"],
        ["Walls", "Walls, ruined", "Of stone.", "Walls, dry-stone", "May"],
    ]
    assert read(as_csv(rows), progress=notes) == [
        Word("Walls", forms=("Walls, dry-stone",), note="Of stone."),
        Word("Walls, ruined", ("Walls",)),
    ]
    assert notes.notes[0].endswith("These columns were not read: 'Added'.")
    assert read('Term\n"Walls, ruined"\nLabels\n', "one.csv") == [Word("Walls, ruined"), Word("Labels")]
    assert read('Herons\n"Walls, ruined"\nLabels\n', "one.csv")[1] == Word("Walls, ruined")
    assert read(as_xlsx([["Term"], [1967]])) == [Word("1967", kind="date")]


@pytest.mark.parametrize(
    "text",
    [
        "[WHAT]\n\tWildlife\n\t\t{Fauna}\n\t\tHerons\n\tCoast\n\t\tHerons\n",
        "\ufeff[WHAT]\r\n\r\n    Wildlife \r\n        {Fauna}\r\n        Herons\r\n    Coast\r\n        Herons",
        "[WHAT]\r  Wildlife\r    Herons\r    {Fauna}\r  Coast\r    Herons\r",
        "Include On Export,Export Containing Keywords,Export Synonyms,Person Type Keyword,\nN,Y,Y,N,WHAT\n"
        'Y,Y,Y,N,\tWildlife\n,,,,\t\t{Fauna}\nY,Y,Y,N,"\t\tHerons"\nY,Y,Y,N,\tCoast\nY,Y,Y,N,\t\tHerons\n',
    ],
)
def test_a_keyword_list(read, text):
    assert read(text) == [
        Word("WHAT", is_heading=True),
        Word("Wildlife", ("WHAT",), ("Fauna",)),
        Word("Herons", ("Wildlife", "Coast")),
        Word("Coast", ("WHAT",)),
    ]


def test_a_keyword_list_may_use_a_name_above_and_below_another(read):
    words = read("Water\n\tSports\nSports\n\tWater\n\tSports\n")
    assert words == [Word("Water"), Word("Sports", ("Water",)), Word("Water (Sports)", ("Sports",))]


def test_indenting_for_show_changes_nothing_in_pictags_format(read):
    assert read("animal\n\tdog > pet\n\tcat = kitty") == read("animal\ndog > pet\ncat = kitty")


def test_skos_in_several_languages(read):
    notes = Notes()
    english = read(SKOS, progress=notes)
    assert links(english) == {
        "Birds": (set(), {"Vögel", "Aves"}, False),
        "Cranes (Birds)": ({"Birds"}, {"Cranes", "Kraniche"}, False),
        "Cranes (Machines)": ({"Machines"}, {"Cranes"}, False),
        "Machines": (set(), {"Maschinen"}, True),
    }
    assert (english[0].note, english[0].uri) == ("Live birds.", "http://example.org/birds")
    assert "labels in 'en' are the terms, and those in de find them" in notes.notes[0]
    german = read(SKOS, language="DE")
    assert [word.word for word in german] == ["Vögel", "Kraniche", "Cranes", "Maschinen"]
    assert (german[0].note, german[0].forms) == ("Lebende Vögel.", ("Birds", "Aves"))
    with pytest.raises(FileError, match=r"no labels in the language 'fr'. Give one of these: de, en"):
        read(SKOS, language="fr")


@pytest.mark.parametrize("ending", ["ttl", "rdf", "jsonld", "nt"])
def test_skos_keeps_its_uris_and_languages_through_a_round_trip(read, folder, ending):
    write_lexicon(read(SKOS, language="de"), folder / f"out.{ending}")
    for language in ("de", "en"):
        assert set(read_lexicon(folder / f"out.{ending}", language=language)) == set(
            read(SKOS, language=language)
        )


@st.composite
def vocabularies(draw):
    texts = st.text(st.sampled_from("aB é東\\[]=>,#;|\"'<&+-"), min_size=1, max_size=6).map(tidy)
    names = draw(st.lists(texts.filter(bool), min_size=4, max_size=10, unique_by=word_key))
    terms, others = [f"{name}x" for name in names[::2]], [f"{name}y" for name in names[1::2]]
    return [
        Word(
            term,
            tuple(draw(st.lists(st.sampled_from(terms[:at]), min_size=at == 1, unique=True))) if at else (),
            tuple(draw(st.lists(st.sampled_from(others), min_size=at == 0, max_size=2, unique=True))),
            is_heading=at > 0 and draw(st.booleans()),
        )
        for at, term in enumerate(terms)
    ]


@pytest.mark.parametrize("format", FORMATS)
@settings(max_examples=25)
@given(vocabularies())
def test_any_vocabulary_survives_a_round_trip(folder, format, words):
    # A list that began with a sign would be taken for another kind of file.
    words = [Word("Top"), *words]
    write_lexicon(words, folder / "out", format)
    assert links(read_lexicon(folder / "out")) == links(words)


@pytest.mark.parametrize("format", ["pictag", "csv", "turtle"])
def test_the_default_lexicon_survives_a_round_trip(folder, format):
    write_lexicon(default_lexicon(), folder / "out", format, progress=(notes := Notes()))
    words = read_lexicon(folder / "out")
    assert ({replace(word, kind=None) for word in words}, notes.notes) == (set(default_lexicon()), [])
    # `Mount Fuji` is spelled as a place, and must still be a tag.
    assert [word.word for word in as_terms(words, open_encoder("classic", folder)) if word.is_name] == []


def test_what_a_format_cannot_hold_is_said(folder):
    words = [replace(WORDS[0], note="Wading birds."), WORDS[3]]
    write_lexicon(words, folder / "out.txt", "lightroom", progress=(notes := Notes()))
    assert notes.notes == ["The format lightroom has no place for these: scope notes."]
    assert (folder / "out.txt").read_text("utf-8") == "Wildlife\n\tHerons\n\t\t{Ardeidae}\n\t\t{Egrets}\n"
    with pytest.raises(UsageError, match="Give the format"):
        write_lexicon(words, folder / "out.doc")
    with pytest.raises(FileError, match="Cannot write"):
        write_lexicon(words, folder / "gone" / "out.csv")


def test_a_term_is_never_a_formula(folder):
    write_lexicon([Word("=1+1")], folder / "out.csv")
    write_lexicon([Word("=1+1")], folder / "out.xlsx")
    assert (folder / "out.csv").read_text("utf-8-sig").splitlines()[1] == "'=1+1,,"
    assert openpyxl.load_workbook(folder / "out.xlsx").active["A2"].data_type == "s"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (as_csv(TABLE[1:]), "no column named `Term`"),
        (as_csv(TABLE[1:], "\t"), "no column named `Term`"),
        ("file,tags\na.jpg,dog;cat\nb.jpg,sea\n", "no column named `Term`"),
        (as_xlsx(TABLE[1:]), "no column named `Term`"),
        ("Term,Broader term\nWalls, ruined,Sites\n", "line 2: it has more cells than the header"),
        ('Term,BT\nOwls,Birds\n"Walls,Sites\nMills,Sites\n', "line 3: it is not CSV"),
        (as_xlsx([["Term", "BT"], ["a", "b"], ["b", "a"]]), "row 3: the parents form a cycle"),
        ("Term,BT\nПтицы,Животные\n".encode("cp1251"), "line 2: .* other than UTF-8"),
        ("Term,BT\nCafés,Sites\n".encode("mac_roman"), "line 2: .* other than UTF-8"),
        ("Term,BT\nPszczoły,Owady\n".encode("cp1250"), "line 2: .* other than UTF-8"),
        (as_xlsx(TABLE)[:-200], "the workbook is damaged"),
        (as_zip("word/document.xml", ""), "no Excel workbook"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "an old Excel or Word file"),
        (b"%PDF-1.7\n", "a PDF file"),
        ('{"terms": ["Herons"]}', "JSON other than JSON-LD"),
        ('[\n "Herons",\n "Owls"\n]', "JSON other than JSON-LD"),
        ("<?xml version='1.0'?>\n<terms>\n\t<term>Herons</term>\n</terms>", "XML other than SKOS"),
        ("Wildlife:\n  - Herons\n  - Owls\n", "a Markdown or YAML list"),
        ("Herons\n  BT Wildlife\n  UF Ardeidae\n", "lines such as `BT`"),
        ("Wildlife|Herons\nWildlife|Owls\n", "a list of paths"),
        ("The grey heron is a tall bird that stands in shallow water and waits for fish.", "running text"),
        ("{Fauna}\nWildlife\n\t{Beasts}", "line 1: the synonym {Fauna} has no keyword above it"),
        (SKOS[:-30], "not valid Turtle.* line 12"),
        ("<http://example.org/a> <http://example.org/b> 'c' .", "no SKOS concept"),
        (SKOS + ":birds skos:broader :crane .", "the parents form a cycle"),
        (
            '<?xml version="1.0"?><!DOCTYPE r [<!ENTITY a "a"><!ENTITY b "&a;&a;">]>'
            '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"/>',
            "made of others",
        ),
    ],
    ids=range(26),
)
def test_any_other_file_is_refused_by_name(read, content, message):
    with pytest.raises(FileError, match=f"words.txt.*{message}"):
        read(content)
