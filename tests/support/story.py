"""One owner's use of pictag, which has to end the same on every engine and under every passing fault."""

from pictag.exchange.photo_records import records
from pictag.extension.judging import Request
from pictag.extension.runs import extend
from pictag.sync.indexing import index
from pictag.tagging.corrections import confirm, reject
from tests.support.pictures import BLUE, GREEN, RED, drawing, save_photo
from tests.support.texts import captions, write

LEXICON = [
    "beagle > dog > animal",
    "goose > animal",
    "sofa",
    "beach",
    "grass",
    "river",
    "horse",
    "boy",
    "girl",
]
KEYWORDS = {"red": ["beagle", "St. Ives"], "green": ["goose", "Café"], "blue": ["beach", "東京"]}
EACH, LABELLED = 8, 4


class Story:
    """Red, green and blue drawings, of which the first few have keywords."""

    def __init__(self, folder):
        self.folder, self.photos = folder, folder / "photos"
        self.photos.mkdir()
        for offset, (name, colour) in enumerate({"red": RED, "green": GREEN, "blue": BLUE}.items()):
            for number in range(EACH):
                save_photo(
                    self.photos / f"{name}{number}.jpg",
                    drawing(100 * offset + number, colour=colour),
                    keywords=KEYWORDS[name] if number < LABELLED else [],
                    taken=f"201{offset}:03:21 11:04:0{number}",
                    location=(48.85 + offset, 2.35),
                )
        (self.photos / "copy.jpg").write_bytes((self.photos / "blue7.jpg").read_bytes())
        self.lexicon = write(folder / "lexicon.txt", LEXICON)
        self.corpus = write(folder / "corpus.txt", [*captions(60), "Two geese stand on the grass."])

    def index(self, collection, **options):
        return index(collection, self.photos, lexicon=self.lexicon, encoder="classic", **options)

    def tell(self, collection, **options):
        """Index, correct and extend."""
        report = self.index(collection, **options)
        assert (report.added + report.unchanged, report.failed) == (3 * EACH + 1, [])
        confirm(collection, [self.photos / f"blue{number}.jpg" for number in (4, 5, 6)], "Beetle No. 53")
        reject(collection, self.photos / "red7.jpg", "beagle")
        extend(collection, Request([self.corpus]))


def contents(collection):
    """The export, the lexicon, and the number of documents that hold photos and texts."""
    store = collection.writable_store()
    return {
        "export": list(records(collection)),
        "lexicon": store.lexicon.words(),
        "photos": store.photos.documents.count(),
        "texts": store.texts.count(),
    }
