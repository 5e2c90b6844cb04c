"""What is computed from a downloaded model, and kept on disk so that later starts are quicker."""

from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

import torch

from ctrlgen.devices import has_vnni
from ctrlgen.files.atomic import home_path
from ctrlgen.files.derived import Tensors, derived
from ctrlgen.models import int8
from ctrlgen.writers.pretrained import find_model

CODE = (Path(int8.__file__), *map(Path(__file__).with_name, ("int8.py", "rows.py")))


def kept(name: str, kind: str, about: object, compute: Callable[[], Tensors]) -> Tensors:
    """What `compute` gives, which depends on the model and on what `about` prints as.

    Nothing is kept for a model in a folder, whose files may change.
    """
    if home_path(name).is_dir():
        return compute()
    libraries = torch.__version__, version("transformers"), has_vnni()
    sources = repr((find_model(name), about, libraries))  # the model's folder names its commit
    return derived(kind, [sources.encode(), *(file.read_bytes() for file in CODE)], compute)
