"""`facts` on whole meaning representations of the E2E dev set."""

import random
from collections.abc import Sequence
from itertools import chain, zip_longest

from ctrlgen.eval import e2e
from ctrlgen.eval.benchmarks import slot_errors
from ctrlgen.eval.benchmarks.overlap import bleu
from ctrlgen.eval.figures import NUMBER, SHARE, SUCCESS, Figure, Figures
from ctrlgen.eval.generations import by_target
from ctrlgen.eval.goals import Target
from ctrlgen.eval.harness.task import Task
from ctrlgen.eval.measure import Outputs
from ctrlgen.eval.readings import reading
from ctrlgen.eval.tasks.benchmark import HUMAN, are_references
from ctrlgen.text.tokens import detokenize

# None is in the corpus. Some hold words that mean something else there.
UNSEEN = {
    "name": [
        *("Blue Heron", "The Anchor", "Okonomi", "Rosa's Kitchen", "The Hare and Hounds", "Zest"),
        *("Little Saigon", "Maison Bleue", "The Old Forge", "Salt & Pepper", "Ember", "Number 42"),
        *("The Golden Lion", "Chez Zoë", "High Tide", "Umami House", "The Family Table", "Ivy"),
    ],
    "near": [
        *("King's College", "the railway station", "Midsummer Common", "Odeon", "Hotel Felix"),
        *("The Corn Exchange", "St Mary's Church", "Café Nero", "the Botanic Garden", "Tesco"),
    ],
    "food": [
        *("Thai", "Ethiopian", "Mexican", "Lebanese", "Korean", "Middle Eastern", "Ukrainian"),
        *("Argentinian", "vegan", "Sri Lankan", "Indonesian", "Turkish"),
    ],
}


def _target(facts: dict[str, str], references: Sequence[str]) -> Target:
    name = ", ".join(f"{field}[{value}]" for field, value in facts.items())
    human = {HUMAN: references[0]}
    return Target(
        [], controls=[f"facts={name}"], references=references, others=human, name=name, data=facts
    )


def dev() -> list[Target]:
    """Drawn at random, from each number of facts in turn."""
    texts: dict[tuple[tuple[str, str], ...], list[str]] = {}
    for row in e2e.dev_rows():
        texts.setdefault(tuple(row.meaning.items()), []).append(detokenize(row.tokens))
    by_size: dict[int, list[Target]] = {}
    for facts in random.Random(0).sample(list(texts), len(texts)):
        by_size.setdefault(len(facts), []).append(_target(dict(facts), texts[facts]))
    return list(filter(None, chain(*zip_longest(*by_size.values()))))


def unseen() -> list[Target]:
    """The same, with other names, landmarks and cuisines, in the references too."""
    rng, renamed = random.Random(0), []
    for target in dev():
        facts, references = target.data, target.references
        new = {field: rng.choice(values) for field, values in UNSEEN.items() if field in facts}
        for field, value in new.items():
            references = [text.replace(facts[field], value) for text in references]
        renamed.append(_target(facts | new, references))
    return renamed


def errors(outputs: Outputs) -> Figures:
    facts, names = [target.data for target, _ in outputs.pairs], slot_errors.corpus_names()
    right = [not slot_errors.errors(target.data, text, names) for target, text in outputs.pairs]
    figures = slot_errors.scores(facts, outputs.texts, names) | {"no error": Figure.mean(right)}
    if are_references(outputs):
        return figures
    satisfied = [g.satisfied for g in outputs.generations]
    confirmed = zip(map(min, right, satisfied), satisfied, strict=True)
    references = [[text.lower() for text in target.references] for target, _ in outputs.pairs]
    return figures | {
        "called satisfied": Figure.mean(satisfied),
        "… of which, no error": outputs.figure(confirmed, SUCCESS),
        "BLEU": bleu([text.lower() for text in outputs.texts], references, "13a"),
    }


def variety(outputs: Outputs) -> Figures:
    """Among five samples of each of the first requests."""
    groups = by_target([*outputs.generations, *outputs.varied]).values()
    different = [len({g.text for g in group}) for group in groups if len(group) > 1]
    return {
        "Different of 5": Figure.mean(different, NUMBER._replace(better=1, digits=1)),
        "… at least 4": Figure.mean((n >= 4 for n in different), SHARE._replace(better=1)),
    }


_READ = [reading("grammatical", human=lambda outputs: [t.references[0] for t, _ in outputs.pairs])]
TASKS = [
    Task(
        name,
        "e2e",
        targets,
        [errors, variety],
        _READ,
        inputs=200,
        varied=18,
        varied_samples=4,
        batch=20,
        shown=6,
    )
    for name, targets in [("dev", dev), ("unseen", unseen)]
]
