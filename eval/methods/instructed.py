"""What the baselines on a pretrained model share: the prompt, and as much time as ctrlgen takes."""

from collections.abc import Callable
from pathlib import Path

from ctrlgen import DiffusionLM
from ctrlgen.eval.baselines.pretrained import Pretrained, Prompt, pretrained
from ctrlgen.eval.generations import Batch, Generation
from ctrlgen.eval.goals import Target
from ctrlgen.eval.harness.cache import folder_digest
from ctrlgen.eval.harness.task import Method, Options, Task, Writer
from ctrlgen.eval.methods.fairness import at_our_time
from ctrlgen.eval.methods.sampler import load
from ctrlgen.files.locate import locate

# From the model, its prompt, the target, our model, a number of candidates and a seed, to a text.
Answer = Callable[[Pretrained, Prompt, Target, DiffusionLM, int, int], str]


def instructed(name: str, answer: Answer) -> Method:
    def prepare(task: Task, options: Options) -> Writer:
        baseline, ours, examples = options.baseline, task.model, task.examples
        # It depends on our model too, for the vocabulary and its frequencies.
        key = name, baseline, folder_digest(Path(baseline)), folder_digest(locate(ours)), examples

        def make(candidates: int) -> Writer:
            def text(target: Target, seed: int) -> str:
                prompt = Prompt(examples, target.instruction)
                return answer(pretrained(baseline), prompt, target, load(ours), candidates, seed)

            def write(batch: Batch, n: int, seed: int) -> list[Generation]:
                draws = ((i, hash((seed, i, k)) % 2**32) for i in batch for k in range(n))
                return [Generation(target=i, text=text(batch[i], draw)) for i, draw in draws]

            return Writer(write, (key, candidates), Path(baseline).name)

        return at_our_time(make, "ours", task, options)

    return Method(name, name.capitalize(), prepare, "baseline")
