"""Writing files so that a crash or a full disk never leaves half of one."""

import os
from collections.abc import Mapping
from pathlib import Path

from ctrlgen.errors import BundleError


def write_atomically(contents: Mapping[Path, bytes | str]) -> None:
    """Write these files. None is replaced until all of them are safely on disk."""
    drafts = {path: path.with_name(f".{path.name}.partial") for path in contents}
    try:
        for path, content in contents.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with drafts[path].open("wb") as file:
                file.write(content.encode() if isinstance(content, str) else content)
                file.flush()
                os.fsync(file.fileno())
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise BundleError(f"cannot write {path}: {error.strerror}.") from error
    finally:
        for draft in drafts.values():
            if draft.exists():
                draft.unlink()
