"""The model that is used when none is named."""

from collections.abc import Iterable

from ctrlgen.files.locate import shipped_classifiers
from ctrlgen.text.terminal import print_note

DEFAULT = "english"


def only_model_with(control: str) -> str | None:
    """The shipped model that alone has a classifier for this control, if there is one."""
    owners = [model for model, name in shipped_classifiers() if name == control]
    return owners[0] if len(owners) == 1 else None


class DefaultModel:
    """Chooses by the controls asked for, and says so the first time that it departs from usual."""

    def __init__(self) -> None:
        self._announced = {DEFAULT}

    def for_controls(self, specs: Iterable[str]) -> str:
        heads = (spec.partition("=")[0].partition("@")[0] for spec in specs)
        names = {head.rpartition(":")[2].strip().lower() for head in heads}
        needs = {model: name for name in sorted(names) if (model := only_model_with(name))}
        if len(needs) != 1:  # where they disagree, planning will name the control that fails
            return DEFAULT
        ((model, name),) = needs.items()
        if model not in self._announced:
            self._announced.add(model)
            print_note(f"Using the model {model}: no other shipped model has the {name} control.")
        return model
