"""A file's text, however it was saved."""

import codecs
import gzip
import io
import sys
import zlib
from pathlib import Path

from ctrlgen.errors import InputError

MAX_BYTES = 256 * 2**20  # after unzipping
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
_OTHER_FORMATS = {b"PK\x03\x04": "a zip or Excel file", b"%PDF": "a PDF", b"PAR1": "a Parquet file"}


def read_text(path: Path) -> str:
    """Unzipped, decoded, and with plain line ends. The path "-" is standard input."""
    content = _read_bytes(path)
    for signature, kind in _OTHER_FORMATS.items():
        if content.startswith(signature):
            raise InputError(f"{path} is {kind}. Save it as text, CSV or JSON.")
    text = _decode(content, path).replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(
            f"{path}, line {line}: a NUL byte is not text. Remove it, or save as text."
        )
    return text


def _read_bytes(path: Path) -> bytes:
    try:
        with sys.stdin.buffer if str(path) == "-" else path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if content.startswith(b"\x1f\x8b") and len(content) <= MAX_BYTES:
            content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(MAX_BYTES + 1)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{path} is a damaged gzip file ({error}). Copy it again.") from error
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}.") from error
    if len(content) > MAX_BYTES:
        raise InputError(f"{path} holds over {MAX_BYTES >> 20} MB of text. Use a part of it.")
    return content


def _decode(content: bytes, path: Path) -> str:
    encoding = next((e for mark, e in _BYTE_ORDER_MARKS.items() if content.startswith(mark)), None)
    if encoding is None and content[:2].count(0) == 1:  # UTF-16 with no mark
        encoding = "utf-16-le" if content[0] else "utf-16-be"
    try:
        return content.decode(encoding or "utf-8")
    except UnicodeDecodeError as error:
        # Windows-1252, unless the rest of the file shows that it is damaged UTF-8.
        if encoding is None and content.decode("utf-8", "ignore").isascii():
            return content.decode("cp1252", "replace")
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}, line {line}: this is not valid {error.encoding}. Save the file as UTF-8."
        ) from error
