"""Paragraphs and verse on a subject: each job gives the same subjects a form of its own."""

from collections.abc import Callable, Sequence
from functools import cache, partial

from ctrlgen import Brief, Bundle, Control
from ctrlgen.controls import Wordlist
from ctrlgen.eval.goals import Instruction, Target
from ctrlgen.eval.harness.task import Task
from ctrlgen.eval.tasks.benchmark import benchmark
from ctrlgen.eval.tasks.everyday import requests
from ctrlgen.eval.tasks.typed import typed

BEGINNERS = 1000  # words on the beginners' list
GRADES = ("-2", "-4", "5-7", "9-11")
# From a subject and its number: what to write, the controls, and those in words for a baseline.
Form = Callable[[str, int], tuple[str, Sequence[Control | str], str]]


@cache
def _beginners_words() -> list[str]:
    """The commonest words of `english` that are in lower case."""
    words = Bundle.load("english").vocabulary.words
    return ["I", *(word for word in words if word.isalpha() and word.islower())][:BEGINNERS]


def _reading(subject: str, number: int) -> tuple[str, Sequence[Control | str], str]:
    if number % 2:
        grade = GRADES[number // 2 % len(GRADES)]
        wish = f"For school grade {grade.replace('-', ' to ').strip().removeprefix('to ')}."
        return "A passage", ["sentences=5", f"grade={grade}"], f"Exactly 5 sentences. {wish}"
    listed = Wordlist([*_beginners_words(), *subject.split()])
    listed.value = f"the {BEGINNERS:,} commonest words, and the subject's"
    wish = "Exactly 5 sentences. Use only the commonest words."
    return "A passage for beginners", ["sentences=5", listed], wish


def _fixed(kind: str, wish: str, *specs: str) -> Form:
    return lambda subject, number: (kind, specs, wish)


def _task(name: str, title: str, form: Form, inputs: int) -> Task:
    def target(number: int, request: list[str]) -> Target:
        subject = request[0].removeprefix("prompt=")
        kind, controls, wish = form(subject, number)
        prompt, is_verse = f"{kind} about {subject}", name in ("haiku", "quatrains")
        brief = Brief("prompt", prompt, requirements=(wish,), multiline=is_verse, max_pieces=320)
        return typed([f"prompt={prompt}", *controls])._replace(instruction=Instruction(brief=brief))

    def targets(half: str) -> list[Target]:
        return [target(*pair) for pair in enumerate(requests("passage-subjects", half))]

    def on_one_line(_: Target, text: str) -> str:
        return " / ".join(text.splitlines())

    halves = partial(targets, "test"), partial(targets, "tuning")
    return benchmark(
        name, *halves, (), ["usable"], readable=on_one_line, title=title, inputs=inputs, shown=4
    )


_HAIKU = _fixed("A haiku", "Three lines, of 5, 7 and 5 syllables.", "syllables=5,7,5")
_QUATRAIN = _fixed(
    "A poem", "Four lines of iambic tetrameter, rhymed ABAB.", "rhyme=ABAB", "meter=01010101"
)
_HUNDRED = _fixed("A paragraph", "Exactly 100 words.", "words=100")
_POST = _fixed("A social media post", "270 to 280 characters.", "chars=270-280")
TASKS = (
    _task("passages", "Passages from a word list, or at a grade", _reading, 40),
    _task("hundred-words", "Exactly 100 words", _HUNDRED, 20),
    _task("posts", "270 to 280 characters", _POST, 20),
    _task("haiku", "Haiku", _HAIKU, 40),
    _task("quatrains", "Rhymed, metrical quatrains", _QUATRAIN, 40),
)
