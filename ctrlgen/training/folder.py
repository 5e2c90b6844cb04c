"""The folder that `ctrlgen train` fills, where the user may have worked since it last stopped."""

import hashlib
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, PositiveFloat, ValidationError

from ctrlgen.bundle import CARD, CLASSIFIERS, Bundle
from ctrlgen.errors import InputError
from ctrlgen.files import check_writable, write_atomically
from ctrlgen.locate import weight_files
from ctrlgen.terminal import say

CHECKPOINT, NOTES, SPARE_CARD = "unfinished.pt", ".unfinished.json", "README.generated.md"


class Notes(BaseModel):
    sized_for: PositiveFloat  # the first --minutes: a later one cannot resize the network
    card: str = ""  # the digest of the card as it was written


class RunFolder:
    def __init__(self, path: Path, minutes: float) -> None:
        """Refuses a folder that cannot be written, or where training would undo other work."""
        self.path, self.checkpoint, self.notes = path, path / CHECKPOINT, Notes(sized_for=minutes)
        check_writable(self.checkpoint)
        if not self.checkpoint.exists():
            if not is_empty(path):
                raise InputError(
                    f"{path} is not an empty folder or an unfinished run. Choose another --out."
                )
            return
        if names := [file.stem for file in weight_files(path, CLASSIFIERS)]:
            raise InputError(
                f"{path} has classifiers ({', '.join(names)}) that would no longer fit if its "
                f"training went on. To keep them working, move {self.checkpoint} and "
                f"{path / NOTES} into a new folder, and pass that as --out."
            )
        with suppress(FileNotFoundError, ValidationError):  # the checkpoint refuses a wrong size
            self.notes = Notes.model_validate_json((path / NOTES).read_bytes())

    def begin(self) -> None:
        write_atomically({self.path / NOTES: self.notes.model_dump_json()})

    def save(self, bundle: Bundle, finished: bool) -> None:
        card = self.path / CARD
        edited = card.exists() and _digest(card.read_bytes()) != self.notes.card
        bundle.save(self.path, overwrite=True, card_name=SPARE_CARD if edited else CARD)
        if edited:
            say(f"{card} was edited, and is kept. The new card is {SPARE_CARD}.")
        else:
            self.notes.card = _digest(bundle.card.encode())
        if finished:
            self.checkpoint.unlink()
            (self.path / NOTES).unlink(missing_ok=True)
        else:
            self.begin()


def is_empty(folder: Path) -> bool:
    """Hidden files do not count."""
    return all(path.name.startswith(".") for path in folder.glob("*"))


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
