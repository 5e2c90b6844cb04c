"""One run of `score`: check every row, then score each in order."""

import argparse
import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import Any

from ctrlgen.cli.display import Display
from ctrlgen.cli.options import load_model
from ctrlgen.errors import InputError
from ctrlgen.files import export
from ctrlgen.files.columns import TextFile
from ctrlgen.files.results import ResultTable
from ctrlgen.files.rows import Row, Table
from ctrlgen.jobs.requests import refuse_rows
from ctrlgen.sampling.registry import parse_control
from ctrlgen.sampling.sample import Score
from ctrlgen.text.terminal import counted, print_note
from ctrlgen.text.tokens import tokenize

TOGETHER = 16  # texts that share one setting up of the controls


class Scoring:
    def __init__(self, args: argparse.Namespace) -> None:
        """Raises whatever can be foreseen, before anything is printed or written."""
        self.args = args
        self.file = TextFile(args.file, args.column, encoding=args.encoding, sheet=args.sheet)
        self.table, self.columns = self.file.table, self.file.table.columns
        self.lm = load_model(args)
        self.lm.score([], args.control)  # so that no row is blamed for a bad flag
        units = (parse_control(spec, self.lm.bundle).outline().unit for spec in args.control)
        if self.table.plain and "line" in units:
            self.table = replace(self.table, all_rows=partial(_stanzas, self.table))
        self.rows = list(self.table.all_rows())
        column = [f"column {self.columns[self.file.column]!r}"] * (not self.table.plain)
        print_note(self.table.summary(len(self.rows), *column))
        self.results = None
        if args.out and args.out.suffix.lower() in export.TABLES:
            names = ["fluency", "satisfied", "missed"] if args.control else ["fluency"]
            self.results = ResultTable(args.out, self.table, names)

        self.scores: dict[str, Score] = {}
        self.texts, faults = [], []
        for row in self.rows:
            try:
                self.texts.append(self._checked(row))
            except InputError as error:
                faults.append((row.place, str(error).removeprefix(f"{self.table.where(row)}: ")))
        refuse_rows(self.table.name, faults)

    def _checked(self, row: Row) -> str:
        if row.fault:
            raise InputError(row.fault)
        if not (tokens := tokenize(text := self.file.cell(row, self.file.column))):
            raise InputError("it has no text.")
        if self.args.control and len(tokens) > self.lm.bundle.max_length:
            self._add([text])  # only trying shows whether these controls read so long a text
        return text

    def _add(self, texts: Sequence[str]) -> None:
        new = [text for text in dict.fromkeys(texts) if text not in self.scores]
        self.scores.update(zip(new, self.lm.score(new, self.args.control), strict=True))

    def _scored(self) -> Iterator[tuple[Row, Score]]:
        for i, (row, text) in enumerate(zip(self.rows, self.texts, strict=True)):
            if text not in self.scores:
                self._add(self.texts[i : i + TOGETHER])
            yield row, self.scores[text]

    def run(self) -> None:
        args = self.args
        with Display(len(self.rows)) as display:
            for row, score in self._scored():
                display.advance()
                if args.json:
                    display.line(json.dumps(self._record(row, score), default=str))
                elif not args.out:
                    display.score(score, _line(score))
        if args.out:
            self._save()
        met = sum(score.satisfied for _, score in self._scored())
        verdicts = f": {met:,} met every control, and {len(self.rows) - met:,} missed"
        print_note(
            f"Scored {counted(len(self.rows), 'text')}{f' into {args.out}' * bool(args.out)}"
            f"{verdicts * bool(args.control)}."
        )

    def _record(self, row: Row, score: Score) -> dict[str, Any]:
        fields = dict(zip(export.free_names([], self.columns), row.values, strict=True))
        del fields[[*fields][self.file.column]]
        return score.to_dict() | {"place": row.place, "fields": fields}

    def _save(self) -> None:
        out = self.args.out
        export.check_destination(out, self.args.overwrite)  # it may have been made meanwhile
        if self.results:
            cells = ((round(s.fluency, 4), s.satisfied, _missed(s)) for _, s in self._scored())
            self.results.write([[row[: len(self.results.names)]] for row in cells])
        elif out.suffix.lower() == ".txt":
            export.write_lines(out, ({"text": _line(score)} for _, score in self._scored()))
        else:
            export.write_lines(out, (self._record(*pair) for pair in self._scored()))


def _stanzas(table: Table) -> Iterator[Row]:
    """The lines of a plain file that no empty line parts, as one row each."""
    numbered = enumerate(table.all_rows())
    for _, run in groupby(numbered, lambda pair: int(pair[1].place.split()[-1]) - pair[0]):
        rows = [row for _, row in run]
        yield Row(rows[0].place, ["\n".join(row.values[0].strip() for row in rows)])


def _missed(score: Score) -> str:
    return "; ".join(verdict.spec for verdict in score.controls if verdict.satisfied is False)


def _line(score: Score) -> str:
    """Between tabs: the fluency, each control's verdict, and the text."""
    verdicts = [
        {True: "met", False: "missed", None: "unchecked"}[verdict.satisfied]
        for verdict in score.controls
    ]
    return "\t".join([f"{score.fluency:.3f}", *verdicts, " ".join(score.text.split())])
