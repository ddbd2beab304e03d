"""Finding out what is wrong, and what to do about it."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from dcmrm.engine.connection import Connection
from dcmrm.engine.store import NoIndex, Store
from dcmrm.errors import DcmrmError
from pictag.jobs.admin import engine_checks, index_checks
from pictag.jobs.admin.finding import Finding
from pictag.jobs.collection import Collection


def doctor(collection: Collection) -> list[Finding]:
    """Check the connection, privileges, disk, index, mapping, encoder and model. A failure is a finding."""
    findings = _run("connection", partial(_check_connection, collection))
    if any(finding.status == "problem" for finding in findings):
        return findings
    engine, name, store = collection.engine.impatient(), collection.name, None
    try:
        store = Store.open(engine, name)
    except NoIndex as error:
        findings.append(Finding("index", "warning", *_detail_and_remedy(error)))
    except DcmrmError as error:
        findings.append(Finding("index", "problem", *_detail_and_remedy(error)))
    findings += _run("privileges", partial(engine_checks.check_privileges, engine, name, store))
    findings += _run("disk", partial(engine_checks.check_disk, engine, name, not collection.url))
    if store:
        findings += _run("shards", partial(engine_checks.check_shards, store))
        findings += _run("index", partial(index_checks.check_index, store))
        findings += _run("mapping", partial(index_checks.check_mapping, store))
        findings += _run("encoder", partial(index_checks.check_encoder, collection, store))
        findings += _run("model", partial(index_checks.check_model, store))
    return findings


def _check_connection(collection: Collection) -> Iterator[Finding]:
    yield from engine_checks.check_connection(collection.engine.impatient())
    if isinstance(collection.url, Connection) and not collection.url.verify:
        remedy = "Give the CA file with --ca-file, and unset PICTAG_VERIFY_TLS."
        yield Finding("connection", "warning", "The engine's certificate is not verified.", remedy)


def _run(name: str, check: Callable[[], Iterable[Finding]]) -> list[Finding]:
    try:
        return list(check())
    except DcmrmError as error:
        return [Finding(name, "problem", *_detail_and_remedy(error))]


def _detail_and_remedy(error: DcmrmError) -> tuple[str, str]:
    """An error's last sentence is its remedy, unless the engine refused for a reason that pictag does not know."""
    detail, _, remedy = str(error).rpartition(". ")
    return (f"{detail}.", remedy) if detail else (remedy, "Look for the cause in the engine's log.")
