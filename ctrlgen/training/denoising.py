"""The losses of the recipes, as training tasks."""

import math
from typing import TypeVar

import torch
from torch import Tensor
from torch.nn import functional as F

from ctrlgen.models.adapted import AdaptedDenoiser
from ctrlgen.models.denoiser import Denoiser, Latents
from ctrlgen.models.paper import PaperDenoiser
from ctrlgen.models.small import SmallDenoiser
from ctrlgen.sampling.preview import preview
from ctrlgen.text.vocabulary import SPECIALS, UNK, Vocabulary
from ctrlgen.training.batches import FULL, Batch, Canvases, Widths
from ctrlgen.training.hints import RandomHints
from ctrlgen.training.levels import Levels, noisy_latents
from ctrlgen.training.task import IGNORED, Task, slot_loss

Network = TypeVar("Network", bound=Denoiser)


class DenoisingTask(Task[Network]):
    # After this many steps the embeddings stay as they are, so classifiers can start training.
    table_steps: int | None = None

    def frozen(self, step: int) -> list[Tensor]:
        settled = self.table_steps is not None and step >= self.table_steps
        return [self.network.get_parameter("embedding.weight")] if settled else []

    def preview(self) -> list[str]:
        # The canvases may also have words that the denoiser meets only as new ones.
        words = self.train_set.vocabulary.words[: len(self.network.table) - len(SPECIALS)]
        return preview(self.network, Vocabulary(words), int(self.train_set.lengths.mean()))


class SmallTask(DenoisingTask[SmallDenoiser]):
    """Cross-entropy on the word behind every noisy slot."""

    def __init__(
        self, denoiser: SmallDenoiser, train_set: Canvases, validation_set: Canvases
    ) -> None:
        super().__init__(denoiser, train_set, validation_set, Widths())
        self.hints = RandomHints(train_set, len(train_set.vocabulary))
        denoiser.reader.set_prior(train_set.counts())

    def forward(self, batch: Batch) -> Tensor:
        latents = noisy_latents(batch, self.network.table, self.network.schedule)
        hints = self.hints(batch.ids)

        # Self-conditioning: half the rows get back what a first pass made of them.
        half = (len(hints) + 1) // 2
        with torch.no_grad():
            first = self.network(Latents(*(part[:half].detach() for part in latents)), hints[:half])
        memory = F.pad(first.memory, (0, 0, 0, 0, 0, len(hints) - half))

        logits = self.network(latents, hints, memory).logits
        return slot_loss(logits, batch.ids.masked_fill(latents.t == 0, IGNORED), batch.mask)


class AdaptedTask(DenoisingTask[AdaptedDenoiser]):
    """The same loss. A batch's words outside the vocabulary are new words, as a request's are.

    The canvases' vocabulary holds them all, after the denoiser's own.
    """

    # Less padding, which takes as long as a word here; and more masking, which editing relies on.
    WIDTHS = Widths(full=0.004, loose=0.08)
    LEVELS = Levels(shares=(0.34, 0.44, 0.18, 0.04), power=0.45, masked=0.8)

    def __init__(
        self,
        denoiser: AdaptedDenoiser,
        train_set: Canvases,
        validation_set: Canvases,
        sentence_gaps: float = 0.0,
    ) -> None:
        super().__init__(denoiser, train_set, validation_set, self.WIDTHS)
        stops = (i for i in train_set.vocabulary.encode([".", "!", "?"]) if i != UNK)
        self.levels = self.LEVELS._replace(sentence=sentence_gaps, stops=tuple(stops))
        self.known = len(denoiser.table)
        self.hints = RandomHints(train_set, self.known)
        counts = train_set.counts()
        # How many of the vocabulary's rarest words it would take to be as common as all the rest.
        outside = (counts[self.known :].sum() + 1) / counts.sum()
        self.rare_words = float(outside / denoiser.log_unigram[len(SPECIALS) :].min().exp())
        self.context = f"{denoiser.config.backbone.revision} {denoiser.config.scatter}"

    def forward(self, batch: Batch) -> Tensor:
        is_new = batch.ids >= self.known
        new, places = batch.ids[is_new].unique(return_inverse=True)
        denoiser = self.network.with_words([self.train_set.vocabulary[i] for i in new.tolist()])
        ids = batch.ids.masked_scatter(is_new, self.known + places)
        latents = noisy_latents(
            batch._replace(ids=ids), denoiser.table, denoiser.schedule, self.levels
        )

        hints = self.hints(ids.masked_fill(is_new, UNK))[latents.noisy]
        # These few stand for all the rare words, as in a sampled softmax.
        stand_ins = hints[:, UNK, None] + math.log(self.rare_words / max(len(new), 1))
        hints = torch.cat([hints, stand_ins.expand(-1, len(new))], 1)
        logits = denoiser.predict(latents, hints).logits
        return F.cross_entropy(logits, ids[latents.noisy], reduction="sum") / batch.mask.sum()


class PaperTask(DenoisingTask[PaperDenoiser]):
    """The paper's end-to-end objective (its equation 2), one step t a row."""

    def __init__(
        self, denoiser: PaperDenoiser, train_set: Canvases, validation_set: Canvases
    ) -> None:
        super().__init__(denoiser, train_set, validation_set, FULL)

    def terms(self, ids: Tensor, t: Tensor) -> dict[str, Tensor]:
        denoiser, schedule = self.network, self.network.schedule
        first, last = torch.ones_like(t), torch.full_like(t, schedule.steps)
        words = denoiser.embed(ids)
        x_0 = words + schedule.sigma(first) * torch.randn_like(words)
        noise = torch.randn_like(x_0)
        x_t = schedule.diffuse(x_0, t, noise)

        output = denoiser.regress(x_t, t)
        error = torch.where(
            (t == first)[..., None],  # the last reverse step must land on the embedding itself
            denoiser.to_x_0(output, x_t, t) - words,
            output - denoiser.target(x_0, x_t, t, noise),
        )
        return {
            "regression": error.square().mean(),
            "rounding": F.cross_entropy(denoiser.round(x_0).flatten(0, 1), ids.flatten()),
            "anchor": (schedule.alpha(last) * x_0).square().mean(),
        }

    def forward(self, batch: Batch) -> Tensor:
        steps = self.network.schedule.steps
        t = torch.randint(1, steps + 1, (len(batch.ids), 1), device=batch.ids.device)
        return torch.stack(list(self.terms(batch.ids, t).values())).sum()
