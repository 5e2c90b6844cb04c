"""aNLG (Bhagavatula et al. 2020): write what happened between two sentences of a story.

Its text has no verified licence, so our results hold only the ids of its pairs.
"""

import json
import random
from collections.abc import Sequence
from typing import Literal, cast

from ctrlgen.eval.benchmarks.overlap import Metrics, References, bert_score, bleu, cider, rouge_l
from ctrlgen.eval.data import data_file
from ctrlgen.eval.generations import Generation
from ctrlgen.eval.goals import InfillGoal, Target
from ctrlgen.eval.measure import Score

Part = Literal["dev", "test"]
FILES = {"dev": "anlg/dev_cleanup.json", "test": "anlg/test_cleanup_no_label.json"}
METRICS: Metrics = {"BLEU-4": bleu, "ROUGE-L": rouge_l, "CIDEr": cider, "BERTScore": bert_score}
SCORER = "BLEU-4, ROUGE-L and CIDEr are as aNLG's own scorer has them: split on spaces, case kept."


def pairs(part: Part) -> dict[str, InfillGoal]:
    """By id, in a fixed random order, so that the first few are a fair subset."""
    rows = json.loads(data_file(FILES[part]).read_bytes())
    references = {key: row["gold_labels"] for key, row in rows.items()}
    if part == "test":
        references = json.loads(data_file("anlg/test_cleanup_ref.json").read_bytes())
    return {
        key: InfillGoal(rows[key]["obs1"], rows[key]["obs2"], references[key], key)
        for key in random.Random(0).sample(sorted(rows), len(rows))
    }


def targets(part: Part) -> list[Target]:
    return [Target([pair]) for pair in pairs(part).values()]


def pair_of(target: Target) -> InfillGoal:
    return cast(InfillGoal, target.goals[0])


def gaps_written(
    targets: Sequence[Target], generations: Sequence[Generation]
) -> tuple[list[str], References]:
    """What each generation has in its gap, and what people wrote there."""
    goals = [pair_of(targets[g.target]) for g in generations]
    texts = [goal.gap(g.text) for goal, g in zip(goals, generations, strict=True)]
    return texts, [goal.references for goal in goals]


def overlaps(
    targets: Sequence[Target], generations: Sequence[Generation], metrics: Metrics
) -> dict[str, Score]:
    """Each metric, of what was written in the gaps."""
    texts, references = gaps_written(targets, generations)
    return {name: metric(texts, references) for name, metric in metrics.items()}
