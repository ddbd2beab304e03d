"""A folder of drawn photos and its index, by the quick encoder and a short lexicon."""

from dcmrm.arrays import pack_vector
from pictag.exchange.photo_records import records, show
from pictag.photo import EMBEDDING, Extraction
from pictag.sync.indexing import index
from tests.support.pictures import save_photo

LEXICON = "beagle > dog > animal\ncat > animal\nbeach\nhot dog\n"


class Library:
    def __init__(self, collection, folder):
        self.collection = collection
        self.root = folder / "library"
        self.root.mkdir(exist_ok=True)
        self.lexicon = folder / "lexicon.txt"
        self.lexicon.write_text(LEXICON)

    def __truediv__(self, name):
        return self.root / name

    def add(self, name, *arguments, **options):
        return save_photo(self.root / name, *arguments, **options)

    def index(self, paths=None, **options):
        options = {"encoder": "classic", "lexicon": self.lexicon} | options
        return index(self.collection, paths or self.root, **options)

    def sync(self, **options):
        """The counts that are not zero."""
        report = self.index(**options)
        return {key: value for key, value in vars(report).items() if value and key != "changes"}

    def show(self, name):
        return show(self.collection, self.root / name)

    def tags(self, name):
        return [tag.word for tag in self.show(name).tags]

    def names(self):
        return sorted(record.path.removeprefix(f"{self.root}/") for record in records(self.collection))

    def stored(self):
        return [found.photo for found in self.collection.store.photos.scan()]


def embedded(recipe, vector):
    """The extractions of a made-up photo."""
    return {EMBEDDING: Extraction(recipe, packed_vector=pack_vector(vector))}
