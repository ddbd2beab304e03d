"""What `pictag extend` prints."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from pictag.cli.output import print_json, print_table, say

if TYPE_CHECKING:
    from dcmrm.extension.levels import NewTerm
    from pictag.extension.report import Report
    from pictag.store.extensions import Proposal, Run

_SHOWN = 20
_EXCERPT = 80


def print_report(report: Report, dry_run: bool) -> None:
    if dry_run:
        _print_blocks(report)
        _print_terms(report)
    say(f"Items: {_counts(report.items)}")
    say(f"Passages dropped: {_counts(report.dropped)}")
    say(f"Blocks: {report.blocks['accepted']:,} accepted, {report.blocks['rejected']:,} rejected")
    for level in report.levels if report.blocks["accepted"] else ():
        say(
            f"Level {level.level}: {level.new_terms:,} new terms, extension coefficient {level.coefficient:.2f}"
        )
    if (lttr := report.lttr).count:
        say(
            f"Summaries with a full text: {lttr.count:,}; mean LTTR {lttr.summary_lttr:.2f} and "
            f"{lttr.full_lttr:.2f}; {lttr.growth:.0%} more distinct words"
        )
    gains = f"{len(report.words):,} words and {sum(map(len, report.forms.values())):,} forms and synonyms"
    if report.proposals:
        synonyms = sum(bool(own.synonym_of) for own in report.proposals)
        counts = f"{len(report.proposals) - synonyms:,} terms and {synonyms:,} synonyms"
        if dry_run:
            print_proposals(report.proposals[:_SHOWN])
            say(f"The vocabulary is closed, and {counts} would be proposed. Nothing was changed.")
        else:
            say(f"The vocabulary is closed, so {counts} are proposed. See `pictag words proposals`.")
    elif dry_run:
        say(f"The lexicon would gain {gains}. Nothing was changed.")
    elif report.run:
        say(f"Added {gains}, and {report.passages:,} passages. `pictag extend --undo` takes them back.")
    else:
        say("Nothing new: the index is unchanged.")


def print_runs(runs: Sequence[Run], as_json: bool) -> None:
    rows = [
        {"run": run.number, "started": run.started, "state": "done" if run.is_done else "unfinished"}
        | {
            "level": run.level,
            "words": run.words,
            "forms": run.forms,
            "passages": run.passages,
            "corpora": run.corpora,
        }
        for run in runs
    ]
    if as_json:
        for row in rows:
            print_json(row)
    elif rows:
        sizes = [
            {
                "words": len(run.words),
                "forms": sum(map(len, run.forms.values())),
                "corpora": ", ".join(run.corpora),
            }
            for run in runs
        ]
        print_table(list(rows[0]), [list((row | own).values()) for row, own in zip(rows, sizes, strict=True)])
    else:
        say("This index has had no extension.")


def print_proposals(proposals: Sequence[Proposal]) -> None:
    def role(own: Proposal) -> str:
        if own.synonym_of:
            return f"synonym of {own.synonym_of}"
        return f"term under {', '.join(own.parents)}" if own.parents else "term"

    for own in proposals:
        say(f"{own.term}: {role(own)}, used {own.count:,} {'time' if own.count == 1 else 'times'}")
        say(f"  {_place(own.source, own.line)}: {own.passage}")
        for path in own.photos:
            say(f"  {path}")


def write_lines(path: Path | None, lines: Iterable[str]) -> None:
    if path:
        path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def _print_blocks(report: Report) -> None:
    for verdict in ("accepted", "rejected"):
        blocks = [block for block in report.block_list if block.accepted == (verdict == "accepted")][:_SHOWN]
        if blocks:
            say(f"Blocks {verdict} ({len(blocks)} of {report.blocks[verdict]:,}):")
            print_table(
                ("F", "limit", "against", "place", "opening"),
                [
                    (
                        f"{own.f:.2f}",
                        f"{own.limit:.2f}",
                        own.against,
                        _place(own.source, own.line),
                        own.opening[:50],
                    )
                    for own in blocks
                ],
            )
            say("")


def _print_terms(report: Report) -> None:
    for level in report.levels:
        terms = sorted(
            (term for term in report.terms if term.level == level.level), key=lambda t: not t.in_lexicon
        )
        if terms:
            say(
                f"New terms of level {level.level} ({len(terms[:_SHOWN])} of {len(terms):,}; + joins the lexicon):"
            )
            print_table(("", "term", "kind", "count", "place", "passage"), map(_term_row, terms[:_SHOWN]))
            say("")


def _term_row(term: NewTerm) -> tuple[object, ...]:
    kind = f"{term.kind} of {term.of}".replace("related of", "related to") if term.of else term.kind
    start = max(0, min(term.offset - _EXCERPT // 3, len(term.passage) - _EXCERPT))
    return (
        *("+" if term.in_lexicon else "", term.term, f"{term.route or ''} {kind}".strip(), term.count),
        *(_place(term.source, term.line), term.passage[start : start + _EXCERPT]),
    )


def _place(source: str, line: int) -> str:
    return f"{os.path.basename(source)}:{line}"


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in counts.items())
