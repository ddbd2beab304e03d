"""Tagging the documents of an index in place, and taking the tags off again."""

from collections.abc import Sequence

from dcmrm.engine.client import Json
from dcmrm.engine.documents import EVERYTHING, PAGE_SIZE
from dcmrm.errors import DcmrmError, UsageError
from dcmrm.model.evidence import Metric
from dcmrm.plugin.foreign import Address, ForeignIndex, Where
from dcmrm.plugin.images import Images, encode_images
from dcmrm.plugin.items import Fields
from dcmrm.plugin.report import AnnotationReport
from dcmrm.plugin.run import Run
from dcmrm.plugin.tag_field import DEFAULT_FIELD, TagField
from dcmrm.plugin.tagger import EncodeTexts, Tagger
from dcmrm.progress import SILENT, Progress
from dcmrm.words import Word


def annotate(
    where: Where,
    index: str,
    fields: Fields,
    *,
    words: Sequence[Word] = (),
    encode_texts: EncodeTexts | None = None,
    images: Images | None = None,
    metric: Metric = "cosine",
    top: int | None = None,
    query: Json | None = None,
    progress: Progress = SILENT,
) -> AnnotationReport:
    """Tag the documents that match `query`, by partial updates of `fields.tags`. Call it again to resume or renew.

    `encode_texts` gives unit vectors (n, d) in the space of the documents' vectors. With it any of `words` can be
    a tag; without it, only what the documents' keywords and text teach. `top` gives each exactly that many tags.
    """
    if bool(fields.image) != (images is not None):
        raise UsageError("`images` goes with an image field, and only with one.")
    if top is not None and top < 1:
        raise UsageError("The number of tags must be at least 1.")
    tags = TagField(ForeignIndex(where, index), fields.tags)
    tags.index.documents.refresh()
    tags.check_writable()
    run = Run(tags, fields, query or EVERYTHING, metric == "cosine", progress)
    if images:
        with progress.task("Encoding", run.total, "documents") as advance:
            for encoded, problems in encode_images(tags, fields, run.query, images, advance):
                run.report.encoded += encoded
                run.report.record(0, problems)
    sample = run.sample()
    if not sample.background:
        if run.report.failed or not run.total:
            run.report.skipped = run.total
            return run.report
        raise DcmrmError(
            f"No document of {index} has a usable {fields.inputs[0]} in its _source. Check the name."
        )
    with progress.task("Learning"):
        tagger, dimensions = Tagger(sample, words, encode_texts, metric), sample.dimensions
    del sample
    run.report.examples = tagger.examples
    tags.make()
    run.tag(tagger, dimensions, top)
    tags.index.documents.refresh()
    return run.report


def undo_annotation(
    where: Where,
    index: str,
    field: str = DEFAULT_FIELD,
    *,
    query: Json | None = None,
    progress: Progress = SILENT,
) -> AnnotationReport:
    """Take the field off the documents. The engines cannot take one out of a mapping, so there it stays.

    Removing a key in place takes a script. Where the engine runs none, the field is set to null.
    """
    tags, report = TagField(ForeignIndex(where, index), field), AnnotationReport()
    documents = tags.index.documents
    documents.refresh()
    tags.check_writable()
    tagged = {"bool": {"filter": [query or EVERYTHING, {"exists": {"field": f"{field}.run"}}]}}
    script = {"script": {"source": "ctx._source.remove(params.field)", "params": {"field": field}}}
    null = {"doc": {field: None}}
    with progress.task("Removing tags", documents.count(tagged), "documents") as advance:
        for page in tags.index.pages(tagged, (), PAGE_SIZE):
            applied, refused = tags.index.update(dict.fromkeys(map(Address.of, page), script))
            report.updated += applied
            report.record(*tags.index.update(dict.fromkeys(refused, null)))
            advance(len(page))
    documents.refresh()
    return report
