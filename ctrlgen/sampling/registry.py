"""Finding controls by name, and building one from its spec."""

import hashlib
import inspect
import os
import sys
from importlib.metadata import EntryPoint
from pathlib import Path
from types import ModuleType

from ctrlgen.bundle import Bundle
from ctrlgen.control import Control, attributed
from ctrlgen.errors import ControlError, CtrlgenError, InputError, quoted, unknown
from ctrlgen.sampling.scopes import scoped
from ctrlgen.sampling.specs import GROUP, Spec, installed

TRAINED_GROUP = "ctrlgen.trained_controls"  # classes that run a bundle's own named controls


def load_plugin(path: Path) -> None:
    """Run a Python file, and offer each control that it defines, by its class's name."""
    name = f"ctrlgen_plugin_{hashlib.sha256(os.fsencode(path.resolve())).hexdigest()[:12]}"
    if name in sys.modules:
        return
    source, module = path.read_bytes(), ModuleType(name)
    module.__file__, sys.modules[name] = os.fspath(path), module
    try:
        exec(compile(source, path, "exec"), vars(module))
    except Exception as error:
        del sys.modules[name]
        raise ControlError(f"the plugin {path} cannot be imported: {error!r}.") from error
    classes = [c for _, c in inspect.getmembers(module, inspect.isclass) if c.__module__ == name]
    own = [c.__name__ for c in classes if issubclass(c, Control) and c.__name__[0] != "_"]
    if not own:
        raise ControlError(f"the plugin {path} has no control. Define a subclass of Control in it.")
    for control in own:
        if control.lower() in installed():
            raise ControlError(
                f"there is a {control.lower()} control already. Rename that of {path}."
            )
        installed()[control.lower()] = [EntryPoint(control.lower(), f"{name}:{control}", GROUP)]


def control_names(bundle: Bundle | None = None) -> list[str]:
    """The installed controls, and those that were trained into `bundle`."""
    return sorted({*installed(), *(bundle.trained_controls() if bundle else ())})


def control_class(name: str, bundle: Bundle | None = None) -> type[Control]:
    """Import one control. Others are not imported, so a broken one harms only itself."""
    if bundle and (kind := bundle.trained_controls().get(name.lower())):
        points = installed(TRAINED_GROUP).get(kind)
        if not points:
            raise ControlError(f"this model's {name} control needs a newer ctrlgen, or a plugin.")
    elif not (points := installed().get(name.lower())):
        raise unknown("control", name, control_names(bundle))
    if len(points) > 1:
        owners = " and ".join(sorted(p.dist.name if p.dist else p.value for p in points))
        raise ControlError(f"{owners} both provide a control named {name}. Uninstall one of them.")
    try:
        loaded = points[0].load()
    except Exception as error:
        raise ControlError(
            f"the {name} control ({points[0].value}) cannot be imported: {error!r}. "
            "Reinstall or remove its package."
        ) from error
    if not (isinstance(loaded, type) and issubclass(loaded, Control)):
        raise ControlError(f"the {name} control ({points[0].value}) must subclass Control.")
    return loaded


def parse_control(spec: str, bundle: Bundle | None = None) -> Control:
    """A control from NAME=VALUE or NAME@WEIGHT=VALUE, with any SCOPE: before it."""
    scope, name, weight, value = Spec.parse(spec)
    kind = control_class(name, bundle)
    try:
        control = kind.parse(value)
    except ValueError as error:
        raise InputError(f"{quoted(spec)}: {error}") from error
    except CtrlgenError:
        raise
    except Exception as error:
        raise ControlError(f"the {name} control failed on {quoted(value)}: {error!r}") from error
    control.name, control.value = name, control.value or value
    with attributed(spec):
        return control * weight if scope is None else scoped(scope, control * weight)
