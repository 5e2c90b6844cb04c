"""Proposing by the writer: its free drafts, and then what it decodes under the constraints."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

import numpy as np

from ctrlgen.sampling.batch import Candidate
from ctrlgen.sampling.beam import decoded
from ctrlgen.sampling.given import offered
from ctrlgen.sampling.plan import Plan
from ctrlgen.sampling.score import Scored, best_first
from ctrlgen.sampling.search import Search
from ctrlgen.text.patches import least_changed
from ctrlgen.writers.local import LocalWriter
from ctrlgen.writers.writer import Draft

# The best of many drafts is often the same text. So consecutive samples share their drafts, and
# take the best, the second best and so on.
SHARING = 5


def by_writer(search: Search) -> Iterator[list[Candidate]]:
    plan, (group, place) = search.plan, divmod(search.draw.number, SHARING)
    if not plan.bundle.writer:
        return
    seed = int(search.key(0)._replace(draw=group).generator(2).integers(2**32))
    picks, is_bound = list[Scored](), plan.language.rules or plan.guides
    for write in (_drafts, _decoded) if is_bound else (_drafts,):
        yield offered(search, _trimmed(plan, write(plan, seed)))
        picks += _in_order(search, picks)
        if len(picks) > place:
            break
    if picks:
        search.pool[:], search.is_over = [picks[place % len(picks)]], True
    elif plan.writer_weight and plan.brief.job not in ("edit", "turn") and search.pool:
        # Where the writer's own decoding lost the meaning, edits that pass the rules are nonsense.
        search.is_over = all(scored.fault for scored in search.pool)


def _in_order(search: Search, taken: list[Scored]) -> list[Scored]:
    """The other texts that pass, as they would be chosen one after another."""
    passing = {scored.text: scored for scored in search.pool if scored.satisfied}
    for scored in taken:
        del passing[scored.text]
    rest, order = replace(search, pool=best_first(passing.values())), list[Scored]()
    while rest.pool and len(order) < SHARING:
        order.append(rest.chosen())
        rest.pool.remove(order[-1])
    return order


def _trimmed(plan: Plan, drafts: list[Draft]) -> list[Draft]:
    """An edit keeps only the changes that the constraints need. The rest comes back as typed."""
    if plan.brief.job != "edit" or plan.guides or plan.writing("check"):
        return drafts
    texts = (least_changed(plan.brief.source, text, plan.language.accepts) for text, _ in drafts)
    return [
        old if old.text == text else Draft(text) for old, text in zip(drafts, texts, strict=True)
    ]


@lru_cache(maxsize=32)
def _drafts(plan: Plan, seed: int) -> list[Draft]:
    seeds = np.random.default_rng(seed).integers(2**31, size=plan.settings.best_of).tolist()
    return [draft for draft in plan.writer.drafts(plan.brief, seeds) if draft.text]


@lru_cache(maxsize=32)
def _decoded(plan: Plan, seed: int) -> list[Draft]:
    if not isinstance(plan.writer, LocalWriter):  # a server gives no logits
        return []
    texts = [draft.text for draft in _drafts(plan, seed)]
    return decoded(plan.writer, plan, texts, plan.settings.best_of, seed)
