"""Files of requests: JSON Lines of {"controls": [...]}, or a table with one column a control."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple

from ctrlgen.bundle import Bundle
from ctrlgen.errors import InputError, quoted, unknown
from ctrlgen.files.columns import place_of
from ctrlgen.files.export import as_text, free_names
from ctrlgen.files.rows import Row, Table, Unreadable, filled, fold
from ctrlgen.files.tables import read_table
from ctrlgen.sampling.registry import control_names
from ctrlgen.text.terminal import counted, print_note

_WHOLE = ("controls", "control")  # columns whose cells are whole specs
_SCOPED = re.compile(r"\s*((?:each|last|\d+):)?(.*)", re.IGNORECASE | re.DOTALL)
_NEAR = 0.82  # "lenght" is taken for a typo, and "street" is not
# Ordinary headers, such as "sentence" and "line", are too near to these to be taken for typos.
_NO_NEAR_MISSES = {
    "prompt",
    "sentences",
    "lines",
    "syllables",
    "rhyme",
    "meter",
    "acrostic",
    "grade",
}
_PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
# A spreadsheet's errors, which are plain text once they are exported or pasted as values.
_ERRORS = {"#N/A", "#REF!", "#NAME?", "#VALUE!", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"}


class Request(NamedTuple):
    place: str  # such as "line 7"
    specs: list[str]
    values: list[Any]  # the whole row
    fault: str = ""


@dataclass(frozen=True)
class Sheet:
    """Requests, with the rows that they came from."""

    table: Table
    requests: list[Request]  # one for each row
    unused: dict[str, int]  # the index of each column that is not a control, by a unique name
    mapping: Sequence[str] = ()  # the user's COLUMN=CONTROL pairs

    def fields(self, request: Request) -> dict[str, Any]:
        return {name: request.values[i] for name, i in self.unused.items()}

    def fill_in(self, spec: str, request: Request) -> str:
        """In a prompt, {Header} becomes this row's cell, where the file has such a column."""
        cells = dict(zip(map(fold, self.table.columns), request.values, strict=False))

        def cell(match: re.Match[str]) -> str:
            return as_text(cells.get(fold(match[1]), match[0])).strip()

        return _PLACEHOLDER.sub(cell, spec) if _name(spec) == "prompt" else spec

    def refuse(self, faults: Sequence[tuple[Request, str]]) -> None:
        refuse_rows(self.table.name, [(request.place, fault) for request, fault in faults])


# Where there is no file: one request, which has only the controls that apply to the whole job.
SINGLE_REQUEST = Sheet(Table("", [], lambda: iter([Row("", [])])), [Request("", [], [])], {})


def refuse_rows(file: str, faults: Sequence[tuple[str, str]]) -> None:
    """Raise one error for all of these places and their faults, if there are any."""
    lines = [f"{file}, {place}: {fault}" for place, fault in faults]
    if len(lines) > 1:
        lines.insert(0, f"{counted(len(lines), 'row')} cannot be run. Correct or remove them.")
    if lines:
        raise InputError("\n  ".join(lines))


def read_sheet(
    path: Path,
    bundle: Bundle | None = None,
    mapping: Sequence[str] = (),
    encoding: str | None = None,
    sheet: str | None = None,
    specs: Sequence[str] = (),
) -> Sheet:
    """`mapping` holds COLUMN=CONTROL; without it, columns are known by name. Says what it read.

    `specs` apply to every row, and a prompt among them may quote columns.
    """
    names = {fold(name): name for name in [*control_names(bundle), *_WHOLE]}
    pairs = [_pair(item, names) for item in mapping]
    prompts = " ".join(spec for spec in specs if _name(spec) == "prompt")
    cited = set(map(fold, _PLACEHOLDER.findall(prompts)))
    if pairs:
        known = {*cited, *(fold(column) for column, _ in pairs)}.__contains__
        table = read_table(path, known, encoding, named=True, sheet=sheet)
        controls = [(place_of(table, column), control) for column, control in pairs]
    else:
        table = read_table(
            path,
            lambda name: name in cited or bool(_control(name, names)),
            encoding,
            bare=_WHOLE[0],
            sheet=sheet,
        )
        controls = list(_named_controls(table, names, cited))

    quoting = [place_of(table, column) for column in table.columns if fold(column) in cited]
    requests = [_request(row, table, controls, quoting, names.values()) for row in table.all_rows()]
    for i, _ in controls if pairs else ():
        if not any(request.fault or filled(request.values[i]) for request in requests):
            raise InputError(f"{table.name}: the column {quoted(table.columns[i])} is empty.")
    kept = [
        i
        for i, name in enumerate(table.columns)
        if i not in dict(controls) and (name or any(filled(r.values[i]) for r in requests))
    ]
    unused = dict(zip(free_names([], (table.columns[i] for i in kept)), kept, strict=True))
    notes = {
        "controls": [] if table.plain else [table.columns[i] for i in dict(controls)],
        "in the prompt": [table.columns[i] for i in quoting],
        "not used as controls": [
            name or "a column with no name" for name, i in unused.items() if i not in quoting
        ],
    }
    print_note(
        table.summary(len(requests), *(f"{k}: {', '.join(v)}" for k, v in notes.items() if v))
    )
    return Sheet(table, requests, unused, mapping)


def read_requests(
    path: Path, bundle: Bundle | None = None, encoding: str | None = None, sheet: str | None = None
) -> dict[str, list[str]]:
    """Each request's specs, in order, under its place in the file."""
    read = read_sheet(path, bundle, encoding=encoding, sheet=sheet)
    read.refuse([(request, request.fault) for request in read.requests if request.fault])
    places = free_names([], (f"{read.table.name}, {request.place}" for request in read.requests))
    return {place: request.specs for place, request in zip(places, read.requests, strict=True)}


def _name(spec: str) -> str:
    return spec.partition("=")[0].partition("@")[0].strip().lower()


def _pair(item: str, names: dict[str, str]) -> tuple[str, str]:
    column, equals, control = item.rpartition("=")
    if not (equals and control):
        raise InputError(f"--column {quoted(item)}: write COLUMN=CONTROL, as in mr=facts.")
    if not (found := _control(control, names)):
        raise unknown("control", control, names.values())
    return column, found


def _control(column: str, names: dict[str, str]) -> str | None:
    """[SCOPE:]NAME[@WEIGHT], ignoring a number that marks a repeated header, as in "span.1"."""
    scope, rest = _SCOPED.fullmatch(column).groups("")  # type: ignore[union-attr]
    name, at, weight = rest.partition("@")
    found = names.get(fold(name)) or names.get(re.sub(r"[. ]\d+$", "", fold(name)))
    return found and f"{scope.lower()}{found}{at}{weight.strip()}"


def _named_controls(
    table: Table, names: dict[str, str], cited: Collection[str]
) -> Iterator[tuple[int, str]]:
    advice = "To say which columns are controls, pass --column COLUMN=CONTROL."
    mistakable = names.keys() - _NO_NEAR_MISSES
    for i, column in enumerate(table.columns):
        if control := _control(column, names):
            yield i, control
        elif fold(column) in cited:
            continue
        elif near := get_close_matches(
            fold(_SCOPED.sub(r"\2", column[:100], 1).partition("@")[0]), mistakable, 1, _NEAR
        ):
            raise InputError(
                f"{table.name}: the column {quoted(column)} is not a control. "
                f"Did you mean {names[near[0]]}? {advice}"
            )
        elif not column.strip():
            cells = [str(row.values[i]) for row in table.all_rows() if filled(row.values[i])]
            if cells and not (i == 0 and all(map(str.isdigit, cells))):  # a data frame's index
                raise InputError(
                    f"{table.name}: column {i + 1} has no name, and holds {quoted(cells[0])}. "
                    "Name it in the header."
                )
    if table.columns and not any(
        _control(name, names) or fold(name) in cited for name in table.columns
    ):
        listing = ", ".join(map(quoted, table.columns))
        raise InputError(f"{table.name}: none of its columns ({listing}) is a control. {advice}")


def _request(
    row: Row,
    table: Table,
    controls: Sequence[tuple[int, str]],
    quoting: Iterable[int],
    names: Collection[str],
) -> Request:
    facts = [(i, control) for i, control in controls if _name(control) == "facts"]
    try:
        for i in quoting:
            _refuse_errors(table.columns[i], row.values[i])
        specs = [
            spec
            for i, control in controls
            if (i, control) not in facts
            for spec in _specs(table.columns[i], control, row.values[i], names)
        ]
        fields = [
            _field(table.columns[i], spec.partition("=")[2], alone=len(facts) == 1)
            for i, control in facts
            for spec in _specs(table.columns[i], control, row.values[i], names)
        ]
    except InputError as error:
        return Request(row.place, [], row.values, row.fault or str(error))
    specs = [f"{facts[0][1]}={', '.join(fields)}", *specs] if fields else specs
    return Request(row.place, specs, row.values, row.fault)


def _field(column: str, cell: str, alone: bool) -> str:
    """A cell without brackets is the value of the field that its header names.

    A lone column may also hold FIELD:VALUE.
    """
    if "[" in cell or fold(column) == "facts" or (alone and re.match(r"[\w ]+:\D", cell)):
        return cell
    return f"{' '.join(re.sub(r'[][:,;]', ' ', column).split())}[{cell}]"


def _refuse_errors(column: str, value: Any) -> None:
    if isinstance(value, Unreadable):
        raise InputError(f"the cell under {quoted(column)} {value.cause}")
    if (text := str(value).strip()) in _ERRORS:
        raise InputError(f"the cell under {quoted(column)} holds the error {text}. Correct it.")


def _specs(column: str, control: str, value: Any, names: Collection[str]) -> Iterator[str]:
    _refuse_errors(column, value)
    for item in filter(filled, value if isinstance(value, list) else [value]):
        if isinstance(item, list | dict):
            raise InputError(f'{column} must hold text, as in "controls": ["length=20"].')
        text = str(item).strip()
        if control not in _WHOLE:
            yield f"{control}={text}"
            continue
        # In a list each item is one control for certain, whatever its value holds.
        later = (
            []
            if isinstance(value, list)
            else re.findall(r"[\s,;|](?:\w+:)?([\w-]+)(?:@\S+?)?=", text)
        )
        if "=" in text and any(name.lower() in names for name in later):
            raise InputError(
                f"{quoted(text)} looks like several controls. Give each a column of its own, "
                'or write {"controls": ["…", "…"]}.'
            )
        yield text
