"""Finding the header and the cells in each format that `dxreview.tables` reads."""

import csv
import io
import json
import re
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

lazy from openpyxl import load_workbook
lazy from openpyxl.utils.escape import unescape

from dxreview.errors import InputError

MAX_TABLE_BYTES = 1024**3
MAX_CELL_CHARACTERS = 20_000
TITLE_ROWS = 20  # how far down the header may be

# Other names for a column, best first, in lower case and without spaces or punctuation.
_ALIASES = {
    "id": ("imageid", "filename", "file", "image"),
    "filename": ("file", "image"),
    "caption": ("captions",),
    "cuis": ("cui", "concepts"),
    "name": ("canonicalname",),
    "licence": ("license",),
}

# A row's number, where each wanted column is (-1 when absent), and the row's cells.
_Record = tuple[int, dict[str, int], list[str]]


def records(path: Path, columns: Sequence[str], optional: Sequence[str]) -> Iterator[_Record]:
    _check_size(path, path.stat().st_size)
    suffix = path.suffix.lower()
    reader = {".xlsx": _workbook_rows, ".jsonl": _json_rows, ".ndjson": _json_rows}.get(suffix, _csv_rows)
    return reader(path, columns, optional)


def _locate(
    place: str, header: Sequence[str], columns: Sequence[str], optional: Sequence[str]
) -> dict[str, int] | None:
    """Where each column is in `header`, or None if a required one is not there."""
    names = [re.sub(r"[\W_]", "", name).lower() for name in header]
    found = {}
    for column in [*columns, *optional]:
        plain = re.sub(r"[\W_]", "", column).lower()
        found[column] = next((names.index(n) for n in (plain, *_ALIASES.get(plain, ())) if n in names), -1)
    if any(found[column] < 0 for column in columns):
        return None
    for column, at in found.items():
        if at >= 0 and names.count(names[at]) > 1:
            raise InputError(f"{place}: two columns are called {column}. Rename or delete one.")
    return found


def _no_header(path: Path, columns: Sequence[str], start: str) -> InputError:
    seen = f"It starts with {start[:80]!r}" if start else "It is empty"
    return InputError(
        f"{path}: found no header row with the columns {', '.join(columns)}. {seen}. "
        "Put those names in the first row.",
        [repr(start[:80])],
    )


def _check_size(path: Path, size: int) -> None:
    if size > MAX_TABLE_BYTES:
        raise InputError(f"{path}: a table may hold up to {MAX_TABLE_BYTES >> 30} GiB. Split it.")


def _lines(path: Path) -> list[str]:
    try:
        text = path.read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = len((error.object[: error.start] + b".").splitlines())
        raise InputError(
            f"{path}, row {line}: the text's encoding is not UTF-8. Save it as 'CSV UTF-8' or as xlsx."
        ) from None
    return io.StringIO(text, newline="").readlines()


def _csv_rows(path: Path, columns: Sequence[str], optional: Sequence[str]) -> Iterator[_Record]:
    lines = _lines(path)
    for top, delimiter in ((n, d) for n in range(min(len(lines), TITLE_ROWS)) for d in ",;\t|"):
        header = next(csv.reader([lines[top][:MAX_CELL_CHARACTERS]], delimiter=delimiter))
        if names := _locate(f"{path}, row {top + 1}", header, columns, optional):
            break
    else:
        raise _no_header(path, columns, "".join(lines[:TITLE_ROWS]).strip().partition("\n")[0].strip())
    # Leading space belongs to the cell (offsets count it), unless the header shows that it is padding.
    padded = f"{delimiter} " in lines[top]
    reader = csv.reader(lines[top:], delimiter=delimiter, skipinitialspace=padded, strict=True)
    rows, number = [], top + 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                rows.append((number, cells))
            number = top + reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            raise InputError(
                f"{path}, row {number}: a cell is over the limit of {MAX_CELL_CHARACTERS:,} characters. "
                "Shorten it, or look for a quote that is not closed."
            ) from None
        raise InputError(
            f"{path}, row {number}: a quote is not closed where its cell ends. Put the whole cell in "
            'double quotes, and write a quote inside it as "".'
        ) from None
    header = rows.pop(0)[1]
    named = max(at for at, name in enumerate(header) if name.strip()) + 1
    # An empty cell too many is a trailing delimiter if every row has it; otherwise cells may have shifted.
    shortest = min((len(cells) for _, cells in rows), default=0)
    for number, cells in rows:
        if any(cell.strip() for cell in cells[named:]) or (
            named > 2 and len(cells) > max(len(header), shortest)
        ):
            raise InputError(
                f"{path}, row {number}: has more cells than the header's {named}, so a {delimiter!r} in "
                "the text would cut it short. Put that cell in double quotes."
            )
        # Editors trim trailing tabs, so a short row is only suspect where the delimiter is visible.
        missing = [column for column in columns if names[column] >= len(cells)]
        if missing and (delimiter != "\t" or " " in cells[0].strip()):
            raise InputError(
                f"{path}, row {number}: has no {missing[0]} cell. Add it, delete the row, or, if it goes on "
                "from the row above, put that cell in double quotes."
            )
        if cells != header:  # files joined end to end repeat their header
            yield number, names, cells


def _json_rows(path: Path, columns: Sequence[str], optional: Sequence[str]) -> Iterator[_Record]:
    for number, line in enumerate(_lines(path), 1):
        if not line.strip():
            continue
        place = f"{path}, row {number}"
        try:
            record = json.loads(line, parse_int=str, parse_float=str, parse_constant=lambda _: None)
        except json.JSONDecodeError as error:
            raise InputError(f"{place}: not JSON ({error.msg}). Write one object on each line.") from None
        names = _locate(place, list(record), columns, optional) if isinstance(record, dict) else None
        if names is None:
            raise InputError(f"{place}: write an object with the keys {', '.join(columns)}.")
        cells = [";".join(map(str, v)) if isinstance(v, list) else str(v or "") for v in record.values()]
        if re.search("[\\ud800-\\udfff]", "".join(cells)):
            raise InputError(f"{place}: a \\u escape is half of a character. Complete or delete it.")
        yield number, names, cells


def _workbook_rows(path: Path, columns: Sequence[str], optional: Sequence[str]) -> Iterator[_Record]:
    tables = {}
    for title, rows in (sheets := _sheets(path)).items():
        for top, header in enumerate(rows[:TITLE_ROWS], 1):
            if names := _locate(f"{path}, row {top}", header, columns, optional):
                tables[title] = [
                    (n, names, row) for n, row in enumerate(rows[top:], top + 1) if row != header
                ]
                break
    if not tables:
        first = next((row for rows in sheets.values() for row in rows if any(row)), [])
        raise _no_header(path, columns, ",".join(first))
    if len(tables) > 1:
        raise InputError(f"{path}: the sheets {', '.join(tables)} each hold such a table. Keep only one.")
    for number, names, cells in next(iter(tables.values())):
        for column, at in names.items():
            if 0 <= at < len(cells) and cells[at] in ("#NAME?", "#REF!", "#VALUE!", "#N/A"):
                raise InputError(
                    f"{path}, row {number}: {column} is the formula error {cells[at]}. Enter it as text."
                )
        if any(cell.strip() for cell in cells):
            yield number, names, cells


def _sheets(path: Path) -> dict[str, list[list[str]]]:
    try:
        with path.open("rb") as file:
            _check_size(path, sum(member.file_size for member in zipfile.ZipFile(file).infolist()))
            sheets = {}
            books = (load_workbook(file, read_only=True, data_only=each).worksheets for each in (True, False))
            for sheet, typed in zip(*books, strict=True):
                for each in (sheet, typed):
                    each.reset_dimensions()  # some writers state too small a range
                sheets[sheet.title] = [
                    [unescape(text) for text in map(_shown, *rows, strict=False)]
                    for rows in zip(sheet.iter_rows(), typed.iter_rows(), strict=True)
                ]
            return sheets
    except zipfile.BadZipFile, KeyError, ValueError, SyntaxError, OSError:
        raise InputError(
            f"{path}: not a readable xlsx workbook. Save it again, without a password."
        ) from None


def _shown(cell: Any, typed: Any) -> str:
    """A cell as the spreadsheet shows it: the number 7 in the format 000 is the id 007."""
    if cell.data_type == "n" and cell.value is None:
        cell = typed  # pandas saves text that starts with "=" as a formula that has no result
    if cell.data_type == "n" and cell.value is not None and cell.value == int(cell.value):
        padded = set(cell.number_format) == {"0"}
        return str(int(cell.value)).zfill(len(cell.number_format) if padded else 0)
    return "" if cell.value is None else str(cell.value)
