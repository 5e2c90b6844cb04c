"""A file's bytes, and its text, however it was saved."""

import codecs
import gzip
import io
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from charset_normalizer import from_bytes

from ctrlgen.errors import InputError, quoted

MAX_BYTES = 256 * 2**20  # after unzipping
MAX_ROWS = 10_000_000
UTF_8 = "utf_8"
_WIDE = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_ADVICE = "Name its encoding, as in --encoding cp1251, or save it as UTF-8."


def read_bytes(path: Path) -> bytes:
    """Unzipped. The path "-" is standard input."""
    try:
        with sys.stdin.buffer if str(path) == "-" else path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if content.startswith(b"\x1f\x8b") and len(content) <= MAX_BYTES:
            content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(MAX_BYTES + 1)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{path} is a damaged gzip file ({error}). Copy it again.") from error
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}.") from error
    check_size(str(path), len(content))
    return content


def check_size(name: str, size: int, rows: int = 0) -> None:
    if size > MAX_BYTES or rows > MAX_ROWS:
        limit = f"{MAX_BYTES >> 20} MB of text" if size > MAX_BYTES else f"{MAX_ROWS:,} rows"
        raise InputError(f"{name} holds over {limit}. Use a part of it.")


@contextmanager
def parsing(name: str, kind: str) -> Iterator[None]:
    """Report any failure of a library that parses the file as damage to the file."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:  # zip, XML and Arrow errors share no base class
        raise InputError(f"{name} is damaged, or is not {kind}. Save it again.") from error


def recode(
    content: bytes, name: str, encoding: str | None = None, advice: str = _ADVICE
) -> tuple[bytes, str]:
    """The text as UTF-8 with plain line ends, and the encoding that it had.

    It stays bytes because one emoji makes a string take four bytes for every character.
    """
    encoding = encoding or _encoding_of(content, name, advice)
    try:
        content = content.decode(encoding).encode()
    except LookupError as error:
        raise InputError(f"{quoted(encoding)} is not an encoding. {advice}") from error
    except UnicodeError as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(f"{name}, line {line}: this is not valid {encoding}. {advice}") from error
    for saved, plain in ((codecs.BOM_UTF8, b""), (b"\r\n", b"\n"), (b"\r", b"\n")):
        content = content.replace(saved, plain)
    if b"\0" in content:
        line = content.count(b"\n", 0, content.index(0)) + 1
        raise InputError(f"{name}, line {line}: a NUL byte is not text. Remove it.")
    check_size(name, 0, content.count(b"\n"))
    return content.rstrip(b"\x1a"), encoding


def _encoding_of(content: bytes, name: str, advice: str) -> str:
    # Given a free choice, the library takes UTF-8 that holds an odd character for Windows-1252,
    # and short Windows-1252 for UTF-16. So it is asked only about what the bytes leave open.
    wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or 0 in content[:2]
    if not wide and (content.isascii() or not content.decode(UTF_8, "ignore").isascii()):
        return UTF_8
    if match := from_bytes(content, cp_isolation=_WIDE if wide else ["cp1252"]).best():
        return match.encoding
    raise InputError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252. {advice}")
