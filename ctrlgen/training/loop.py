"""The one training loop: for the denoisers, the classifiers and the left-to-right models."""

import math
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from accelerate.utils import send_to_device
from torch.optim import AdamW, Optimizer
from tqdm import tqdm

from ctrlgen.devices import fast_precision, keep_freed_memory, make_accelerator
from ctrlgen.errors import CtrlgenError
from ctrlgen.models.history import History, Point
from ctrlgen.models.trunk import Block
from ctrlgen.text.terminal import printable
from ctrlgen.training.checkpoint import Checkpoint
from ctrlgen.training.muon import Muon
from ctrlgen.training.task import Task, TrainConfig


def train(
    task: Task,
    config: TrainConfig,
    checkpoint: Path | None = None,
    *,
    history: History | None = None,
    stop: Callable[[History], bool] = lambda history: False,
    save_every: float = 120.0,
    progress: bool = True,
) -> History:
    """Train `task` in place, on the device and the processes that Accelerate picks.

    The state goes to `checkpoint` every `save_every` seconds, and is taken from there at the
    start. Batches and noise depend on the seed and the step alone, so resuming changes nothing.
    Without a checkpoint to take up, a `history` says how far the task's weights have come.
    `stop` is asked before each step, and ends this call with the run ready to continue.
    """
    torch.set_flush_denormal(True)
    keep_freed_memory()
    accelerator = make_accelerator()
    device, rank, ranks = accelerator.device, accelerator.process_index, accelerator.num_processes
    run = Checkpoint(checkpoint, task, _optimizers(task.to(device), config), config, history)
    run.restore()
    history = run.history
    if config.compile:
        task.network.compile(dynamic=True)
    replica = accelerator.prepare(task.train())
    show = progress and accelerator.is_main_process

    def agreed() -> tuple[float, bool]:
        """The share done, and whether to go on. Clocks and signals differ between processes."""
        votes = torch.tensor([config.share_done(history), stop(history)], device=device)
        done, stopping = accelerator.reduce(votes, "mean").tolist()
        return done, done < 1 and not stopping

    done, going = agreed()
    first = history.step * ranks + rank
    batches = task.train_set.stream(task.widths, config.batch_tokens, config.seed, first, ranks)
    saved = time.monotonic()
    with _progress_bar(done, show) as bar:
        while going:
            wall, cores = time.monotonic(), time.process_time()
            with torch.random.fork_rng(), fast_precision(device):
                seeds = np.random.SeedSequence([config.seed, history.step, rank])
                torch.manual_seed(int(seeds.generate_state(1)[0]))
                loss = replica(send_to_device(next(batches), device))
            if not math.isfinite(loss.item()):
                raise CtrlgenError(
                    f"the loss is not finite at step {history.step}. Lower the rates."
                )
            accelerator.backward(loss)
            _update(run, config, done)
            spent = accelerator.reduce(loss.new_tensor(time.process_time() - cores), "sum").item()
            history.record(loss.item(), time.monotonic() - wall, spent)

            done, going = agreed()
            bar.update(min(done, 1) - bar.n)
            if done >= 1 or history.step % config.validate_every == 0:
                with run.average.applied():
                    _review(run, config, device, show)
            if accelerator.is_main_process and (not going or time.monotonic() > saved + save_every):
                run.save()
                saved = time.monotonic()
    task.load_state_dict(run.best or run.average.state_dict())
    task.eval()
    accelerator.free_memory()
    return history


def _progress_bar(done: float, show: bool) -> tqdm:
    return tqdm(
        total=1.0,
        initial=min(done, 1),
        bar_format="{percentage:5.1f}% |{bar}| {elapsed} so far, {remaining} left",
        miniters=0,
        mininterval=0.5 if sys.stderr.isatty() else 60,
        maxinterval=60,
        disable=not show,
    )


@torch.no_grad()
def validation_loss(task: Task, batch_tokens: int, device: torch.device) -> float:
    """The loss on held-out text, under the same noise every time."""
    batches = task.validation_set.epoch(task.widths, batch_tokens, np.random.default_rng(0))
    with torch.random.fork_rng(), fast_precision(device):
        torch.manual_seed(0)
        losses = [task(send_to_device(batch, device)).item() for batch in batches]
    return float(np.average(losses, weights=[int(batch.mask.sum()) for batch in batches]))


def _optimizers(task: Task, config: TrainConfig) -> list[Optimizer]:
    """Muon for the matrices inside transformer blocks, AdamW for everything else."""
    blocks = [module for module in task.modules() if isinstance(module, Block)]
    matrices = {id(p): p for block in blocks for p in block.parameters() if p.ndim == 2}
    matrices = {key: p for key, p in matrices.items() if p.requires_grad}
    rest = [p for p in task.parameters() if p.requires_grad and id(p) not in matrices]
    adam = AdamW(rest, config.adam_rate, betas=(0.9, 0.98), weight_decay=0.0, fused=True)
    if not matrices:
        return [adam]
    return [adam, Muon(matrices.values(), config.muon_rate, config.weight_decay)]


def _update(run: Checkpoint, config: TrainConfig, done: float) -> None:
    """One step of the optimisers, and of the moving average of the weights."""
    task, step = run.task, run.history.step
    for parameter in task.frozen(step):
        parameter.grad = None
    torch.nn.utils.clip_grad_norm_(task.parameters(), 1.0)
    scale = config.rate_scale(run.optimizer_steps, done)
    for optimizer in run.optimizers:
        for group in optimizer.param_groups:
            group["lr"] = optimizer.defaults["lr"] * scale
        optimizer.step()
    run.average.update(max(1 / config.average_steps, 20 / (step + 20)))  # faster in early steps
    task.zero_grad()


def _review(run: Checkpoint, config: TrainConfig, device: torch.device, show: bool) -> None:
    """Add the validation loss to the curve, and show it with the task's samples."""
    task, history = run.task.eval(), run.history
    point = Point(
        step=history.step,
        minutes=history.seconds / 60,
        train_loss=float(np.mean(history.recent_losses)),
        validation_loss=validation_loss(task, config.batch_tokens, device),
    )
    if config.keep_best and all(point.validation_loss < p.validation_loss for p in history.curve):
        run.best = {name: value.clone() for name, value in task.state_dict().items()}
    history.curve.append(point)
    history.recent_losses.clear()
    if show:
        losses = f"train {point.train_loss:.4f}, validation {point.validation_loss:.4f}"
        lines = "\n  ".join([f"step {point.step}: {losses}", *task.preview()])
        tqdm.write(printable(lines), sys.stderr)
    task.train()
