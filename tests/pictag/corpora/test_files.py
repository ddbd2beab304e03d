import gzip
import json

import pytest

from dcmrm.errors import DcmrmError, UsageError
from pictag.corpora.corpus_files import Reading, list_files, read_files

ONE, TWO = "A heron waits, quite still, in the reeds.", "Two geese land on the café's pond."


def read(path, **options):
    failures = []
    items = list(read_files(list_files(path), Reading(**options), lambda *failure: failures.append(failure)))
    return items, [reason for _, reason in failures]


def texts(tmp_path, name, content, **options):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    items, failures = read(tmp_path / name, **options)
    assert failures == []
    return [" ".join(own.text.split()) for item in items for own in (item.summary, *item.paragraphs) if own]


SAME_TEXT = {
    "plain.txt": f"{ONE}\n\n{TWO}\n",
    "windows.TXT": f"\ufeff{ONE}\r\n{TWO}",
    "mac.txt": f"{ONE}\r{TWO}\r",
    "packed.txt.gz": gzip.compress(f"{ONE}\n{TWO}".encode()),
    "rows.jsonl": f"{json.dumps({'id': 1, 'text': ONE})}\n\n{json.dumps({'doc': {'Body': TWO}})}\n",
    "strings.jsonl": f"{json.dumps(ONE)}\n{json.dumps(TWO)}",
    "unusual.jsonl": "\n".join(json.dumps({"remark": text, "by": "Ann Lee"}) for text in (ONE, TWO)),
    "list.json": json.dumps([{"caption": ONE}, {"caption": TWO}], indent=2),
    "rows.csv": f'id,text\n1,"{ONE}"\n2,{TWO}\n',
    "titled.csv": f"Captions\n\nFile; Caption \na.jpg;{ONE}\n;\nb.jpg;{TWO}\n",
    "unquoted.csv": f"id,text\n1,{ONE}\n2,{TWO}\n",
    "column.csv": f"text\n{ONE}\n{TWO}\n",
    "headless.tsv": f"1\t{ONE}\n2\t{TWO}\n",
    "page.html": f"""<html><head><title>Birds</title><style>p {{}}</style></head><body><header>My site</header>
        <nav>Home</nav><ul><li><a href="/">All the other pages</a></ul><div class="cookie-bar">Please agree</div>
        <p>A <a href="h">heron</a> waits, <b>quite</b> still,<br>in the reeds.<script>x = 1</script>
        <figure><figcaption>{TWO}</figcaption></figure><footer>Contact us</footer>""",
    "latin.html": f'<meta charset="iso-8859-1"><p>{ONE}<p>{TWO}'.encode("latin-1"),
    "feed.rss": f"""<rss><channel><title>The feed's own title</title>
        <item><guid>a</guid><description><![CDATA[<p>{ONE}</p>]]></description></item>
        <item><title>{TWO}</title></item></channel></rss>""",
    "feed.atom": f"""<feed xmlns="http://www.w3.org/2005/Atom"><title>The feed's own title</title><entry>
        <author><name>The name of the author</name></author><summary>{ONE}</summary>
        <content type="xhtml"><div><p>{TWO}</p></div></content></entry></feed>""",
    "news.xml": f"""<NewsML><NewsEnvelope><Note>Sent by the wire service</Note></NewsEnvelope><NewsItem><NewsComponent>
        <NewsLines><HeadLine>{ONE}</HeadLine></NewsLines><ContentItem><DataContent><p>{TWO}</p></DataContent>
        </ContentItem></NewsComponent></NewsItem></NewsML>""",
    "records.xml": f"<all><news><news_id>7</news_id><summary>{ONE}</summary></news><p>{TWO}</p></all>",
}


@pytest.mark.parametrize("name", SAME_TEXT)
def test_every_format_gives_the_same_text(tmp_path, name):
    assert texts(tmp_path, name, SAME_TEXT[name]) == [ONE, TWO]


@pytest.mark.parametrize(
    "log",
    [
        "grey heron\ncafé\n",
        "2024-05-01 10:00:02 grey heron\n[2024-05-01T10:00:09Z]\tcafé\t12\n",
        "User\tQuery\tClicked\nsomebody somewhere\tgrey heron\t1\nu2\tcafé\t\n",
        '1.2.3.4 - - [1/May/2024] "GET /s?n=2&q=grey+heron HTTP/1.1" 200\n'
        '1.2.3.4 - - [1/May/2024] "GET /a.css HTTP/1.1" 200 "/s?q=other"\n'
        '1.2.3.4 - - [1/May/2024] "GET /s?q=caf%C3%A9 HTTP/1.1" 200\n',
        'INFO query="grey heron" hits=3\n{"time": 1, "query": "café"}\n',
    ],
)
def test_query_logs(tmp_path, log):
    assert texts(tmp_path, "search.log.1", log) == ["grey heron", "café"]


def test_wrapped_lines_are_joined_and_keep_their_place(tmp_path):
    start = "The heron is a tall bird that is often seen standing at the edge of a"
    (tmp_path / "a.txt").write_text(f"Herons\n\n{start}\nlake.\n{ONE}\n")
    (item,), _ = read(tmp_path / "a.txt")
    assert item.paragraphs == (("Herons", 1), (f"{start} lake.", 3), (ONE, 5))


def test_a_file_with_no_line_break_comes_in_pieces_with_no_word_cut(tmp_path):
    pieces = texts(tmp_path, "long.txt", "herons " * 400_000)
    assert len(pieces) > 1
    assert " ".join(pieces).split() == ["herons"] * 400_000


def test_a_named_field_is_the_only_text(tmp_path):
    assert texts(tmp_path, "a.csv", f"text,Note\n{TWO},herons\n", field="note") == ["herons"]
    assert "no column named 'remark'" in read(tmp_path / "a.csv", field="remark")[1][0]


def test_a_feed_item_keeps_its_key_across_files_and_a_row_does_not(tmp_path):
    for name, text in (("a", ONE), ("b", TWO)):
        entry = f"<item><guid>n-1</guid><pubDate>Wed, 01 May 2024 12:00:00 +0200</pubDate><title>{text}</title></item>"
        (tmp_path / f"{name}.rss").write_text(f"<rss><channel>{entry}</channel></rss>")
        (tmp_path / f"{name}.csv").write_text(f"id,text\n1,{text}")
    (row_a, entry_a, row_b, entry_b), _ = read(tmp_path)
    assert (entry_a.key, entry_a.modified) == (entry_b.key, "2024-05-01T10:00:00+00:00")
    assert entry_a.digest != entry_b.digest
    assert row_a.key != row_b.key


def test_xml_resolves_no_entity(tmp_path):
    (tmp_path / "secret").write_text("the secret word")
    (tmp_path / "more.dtd").write_text('<!ENTITY more "the secret word">')
    feed = f"""<!DOCTYPE rss SYSTEM "{(tmp_path / "more.dtd").as_uri()}"
        [<!ENTITY file SYSTEM "{(tmp_path / "secret").as_uri()}">]>
        <rss><channel><item><title>Herons &file; &more; &amp; geese</title></item></channel></rss>"""
    assert texts(tmp_path, "a.xml", feed) == ["Herons & geese"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", b"\x89PNG\r\n\x1a\n\0\0", "binary"),
        ("a.txt", b"%PDF-1.7 plain so far", "binary"),
        ("a.txt", TWO.encode("latin-1"), "not UTF-8"),
        ("a.txt.gz", gzip.compress(ONE.encode() * 99)[:-20], "gzip file is damaged"),
        ("a.xml", b"<rss><item>", "not well-formed"),
        ("a.json", b"[1, ", "not valid JSON"),
        ("a.jsonl", b'{"id": 1}\n{"text": \nno\n', "line 2: it is not JSON"),
        ("a.csv", b'id,text\n1,"never closed\n2,b\n3,c\n', "line 2 is not CSV"),
    ],
)
def test_a_bad_file_is_named_and_the_rest_is_read(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    (tmp_path / "z.txt").write_text(ONE)
    (tmp_path / "photo.jpg").write_bytes(b"\xff\xd8")
    items, (reason,) = read(tmp_path)
    assert cause in reason
    assert items[-1].paragraphs == ((ONE, 1),)


def test_wrong_arguments(tmp_path):
    with pytest.raises(DcmrmError, match="no file or folder"):
        list_files(tmp_path / "absent")
    with pytest.raises(UsageError, match="not a corpus format"):
        Reading(format="pdf")
