"""The model as users meet it."""

import secrets
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, cached_property, partial
from numbers import Integral
from pathlib import Path
from typing import Any, Self

import torch

from ctrlgen.bundle import Bundle
from ctrlgen.control import Composition, Control
from ctrlgen.devices import has_fast_int8, pick_device
from ctrlgen.errors import InputError
from ctrlgen.files.defaults import DefaultModel
from ctrlgen.passages.loop import sample
from ctrlgen.passages.plan import plan_request
from ctrlgen.sampling.appraisal import appraise
from ctrlgen.sampling.filter import Filter, filtered, shortfall
from ctrlgen.sampling.plan import Plan
from ctrlgen.sampling.processes import sample_together, shared_seed
from ctrlgen.sampling.registry import parse_control
from ctrlgen.sampling.sample import Sample, Score, StepCallback
from ctrlgen.writers.load import checked_name

# A control or a sum of them, a spec such as "length=20", a list of either, or nothing.
Request = Control | str | Iterable[Control | str] | None


class DiffusionLM:
    """A frozen Diffusion-LM that controls can steer."""

    def __init__(
        self, bundle: Bundle | Callable[[list[str]], Bundle], writer: str | Path | None = None
    ) -> None:
        """In place of a bundle, a function may give one for the specs of each request."""
        self.writer = None if writer is None else checked_name(writer)
        self._choose = bundle if callable(bundle) else None
        if not callable(bundle):
            self.bundle = _prepared(bundle)

    @cached_property
    def bundle(self) -> Bundle:
        return self._bundle_for([])

    def _bundle_for(self, items: Iterable[Control | str]) -> Bundle:
        if not self._choose:
            return self.bundle
        return self._choose([item if isinstance(item, str) else item.name for item in items])

    @classmethod
    def from_pretrained(
        cls,
        model: str | Path | None = None,
        device: str | torch.device | None = None,
        writer: str | Path | None = None,
    ) -> Self:
        """Load a shipped model by name, or any bundle by folder or Hugging Face id.

        With no name it is `english`, loaded on first use. A request for a control which
        only another shipped model has, such as `semantic`, is then answered by that model.

        `writer` is a chat model that serves every request: a Hugging Face id, a folder, a server
        as URL#MODEL, or "none". By default `prompt`, `rewrite` and `facts` get one on `english`.
        """
        place = pick_device(device)
        if model is not None:
            return cls(Bundle.load(model, place), writer)
        default, load = DefaultModel(), cache(lambda name: _prepared(Bundle.load(name, place)))
        return cls(lambda specs: load(default.for_controls(specs)), writer)

    def save_pretrained(self, folder: str | Path, overwrite: bool = False) -> None:
        self.bundle.save(folder, overwrite)

    def generate(
        self, controls: Request = None, n: int = 1, seed: int | None = None, **options: Any
    ) -> list[Sample]:
        """`n` samples under `controls`. `options` are the keywords of `stream`."""
        samples = list(self.stream([controls], n, seed, **options))
        if len(samples) < n:
            warnings.warn(shortfall(len(samples), n), RuntimeWarning, stacklevel=2)
        return samples

    def stream(
        self,
        requests: Iterable[Request | Plan] | Mapping[int, Request | Plan],
        n: int = 1,
        seed: int | None = None,
        *,
        preset: str = "default",
        strict: bool = False,
        unique: bool = False,
        novel: bool = False,
        on_step: StepCallback | None = None,
        distributed: bool = False,
        **settings: Any,
    ) -> Iterator[Sample]:
        """`n` samples for each request, batched together and yielded in order as they finish.

        Every request is checked before anything is generated. A sample depends on the seed, its
        request's place and its own index, and not on what else was asked for. A mapping gives the
        places itself, as when a job is continued.

        `strict` keeps only samples that meet their controls, `unique` drops repeats, and `novel`
        drops training sentences. A request then gets up to 5n + 20 draws, and may fall short.
        `on_step` is shown every candidate at every step. With `distributed`, the processes that
        `torchrun` started share the work: each must make the same call, and gets every sample.
        """
        seed = fresh_seed() if seed is None else seed
        for name, number, least in (("n", n, 1), ("the seed", seed, 0)):
            if not isinstance(number, Integral) or number < least:
                raise InputError(f"{name} must be a whole number from {least} up, not {number!r}.")
        placed = requests.items() if isinstance(requests, Mapping) else enumerate(requests)
        plans = {
            i: request if isinstance(request, Plan) else self.plan(request, preset, **settings)
            for i, request in placed
        }
        make = partial(sample, on_step=on_step)
        if distributed and plans:
            device = next(iter(plans.values())).bundle.device
            make, seed = partial(sample_together, make, device), shared_seed(seed, device)
        return filtered(plans, n, seed, Filter(strict, unique, novel), make)

    def score(self, texts: str | Iterable[str], controls: Request = None) -> list[Score]:
        """The model's fluency score and each control's verdict, for each of your own texts."""
        texts = [texts] if isinstance(texts, str) else texts
        bundle = self._bundle_for(items := _items(controls))
        return list(appraise(texts, _compose(items, bundle), bundle, self.writer))

    def plan(self, request: Request, preset: str = "default", **overrides: Any) -> Plan:
        """Check a request without generating. Raises InputError if it cannot be met.

        `stream` takes the result in place of the request, with these settings.
        """
        bundle = self._bundle_for(items := _items(request))
        return plan_request(_compose(items, bundle), bundle, preset, overrides, self.writer)


def fresh_seed() -> int:
    return secrets.randbelow(2**32)


def _prepared(bundle: Bundle) -> Bundle:
    bundle.denoiser.prepare_to_sample(has_fast_int8(bundle.device))
    return bundle


def _compose(items: Iterable[Control | str], bundle: Bundle) -> Control:
    return Composition(parse_control(i, bundle) if isinstance(i, str) else i for i in items)


def _items(request: Request) -> list[Control | str]:
    """A request's single controls and specs."""
    if isinstance(request, Control):
        return [*request.parts]
    if isinstance(request, str):
        return [request]
    if request is None:
        return []
    if isinstance(request, Iterable):
        return [item for part in request for item in _items(part)]
    raise InputError(f'{request!r} is not a control. Pass one such as Length(20) or "length=20".')
