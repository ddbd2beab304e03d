"""A backup that the first release wrote, of drawn photos. It is never made anew: users have such files."""

from pathlib import Path

import pictag

BACKUP = Path(__file__).parents[2] / "fixtures" / "format-1.backup"


def test_it_restores_and_can_be_used(collection):
    pictag.restore(collection, BACKUP)

    assert [finding for finding in pictag.doctor(collection) if finding.status == "problem"] == []
    status = pictag.status(collection)
    assert (status.photos, status.missing, status.with_rejections, status.passages) == (25, 1, 1, 54)
    records = {Path(record.path).name: record for record in pictag.records(collection)}
    assert len(records) == 26
    assert records["blue4.jpg"].keywords == ("Beetle 1967",)
    assert (records["red1.jpg"].taken, records["red1.jpg"].location.lon) == ("2010-03-21T11:04:01", 2.35)
    assert [(loss.keywords, loss.confirmations) for loss in pictag.preview_prune(collection)] == [
        (("Müller",), ("Rex",))
    ]

    def found(query):
        return {Path(hit.path).name for hit in pictag.search(collection, query).hits}

    assert "caf\udce9.jpg" in found("france")
    assert "green0.jpg" in found("geese")
    pictag.retag(collection)
    assert "red6.jpg" in found("dog")
    assert "red7.jpg" not in found("beagle")
