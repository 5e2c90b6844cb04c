"""The folder that `ctrlgen train` fills, where the user may have worked since it last stopped."""

import hashlib
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel, PositiveFloat, ValidationError

from ctrlgen.bundle import CARD, CLASSIFIERS, Bundle
from ctrlgen.errors import InputError
from ctrlgen.files.atomic import check_writable, write_atomically
from ctrlgen.files.defaults import DEFAULT
from ctrlgen.files.locate import lasting_name, locate, weight_files
from ctrlgen.text.terminal import print_note

CHECKPOINT, NOTES, SPARE_CARD = "unfinished.pt", ".unfinished.json", "README.generated.md"


class Notes(BaseModel):
    sized_for: PositiveFloat  # the first --minutes: a later one cannot resize the network
    recipe: str | None = None  # if a run has none noted, it is `small`, unless it names another
    base: str | None = None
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
        with suppress(FileNotFoundError, ValidationError):  # the checkpoint refuses a wrong size
            self.notes = Notes.model_validate_json((path / NOTES).read_bytes())
        # An adapted model's latent space is fixed from the start, so its classifiers last.
        if self.notes.recipe != "adapted" and (names := self._classifiers()):
            raise InputError(
                f"{path} has classifiers ({', '.join(names)}) that would no longer fit if its "
                f"training went on. To keep them working, move {self.checkpoint} and "
                f"{path / NOTES} into a new folder, and pass that as --out."
            )

    def _classifiers(self) -> list[str]:
        return [file.stem for file in weight_files(self.path, CLASSIFIERS)]

    def choose(self, recipe: str | None, base: str | None) -> tuple[str, str | None]:
        """The recipe, and the model that it tunes. An unfinished run keeps its own."""
        notes, resumed = self.notes, self.checkpoint.exists()
        chosen = recipe or notes.recipe or ("small" if resumed else "adapted")
        if notes.recipe not in (None, chosen) or (resumed and base and not notes.base):
            raise InputError(
                f"{self.path} holds an unfinished run of the {notes.recipe or 'small'} recipe. "
                "To resume it, leave out --recipe and --base; or choose another --out."
            )
        if base and chosen != "adapted":
            raise InputError(f"the {chosen} recipe starts from nothing. Leave out --base.")
        if base and notes.base and locate(base).resolve() != locate(notes.base).resolve():
            raise InputError(
                f"{self.path} holds an unfinished run that tunes {notes.base}. "
                "To resume it, leave out --base; or choose another --out."
            )
        if chosen == "adapted":
            notes.base = notes.base or lasting_name(base or DEFAULT)
        notes.recipe = chosen
        return chosen, notes.base

    def begin(self) -> None:
        write_atomically({self.path / NOTES: self.notes.model_dump_json()})

    def save(self, bundle: Bundle, finished: bool) -> None:
        card = self.path / CARD
        edited = card.exists() and _digest(card.read_bytes()) != self.notes.card
        present = self._classifiers()  # which the user may have trained again meanwhile
        new = {name: saved for name, saved in bundle.classifiers.items() if name not in present}
        bundle = replace(bundle, classifiers=new)
        bundle.save(self.path, overwrite=True, card_name=SPARE_CARD if edited else CARD)
        if edited:
            print_note(f"{card} was edited, and is kept. The new card is {SPARE_CARD}.")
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
