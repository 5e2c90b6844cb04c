"""ctrlgen on one sentence of a document, by the steps of `ctrlgen rewrite FILE`."""

from functools import partial

from ctrlgen.documents.document import Document
from ctrlgen.documents.markdown import read_markdown
from ctrlgen.documents.mending import Mending
from ctrlgen.eval.benchmarks.house_style import STYLE, Case
from ctrlgen.eval.generations import Batch, Generation
from ctrlgen.eval.harness.task import Method, Options, Prepared, Task
from ctrlgen.eval.methods.sampler import load, prepared
from ctrlgen.eval.tasks.documents import sentences_in
from ctrlgen.sampling.registry import parse_control


def mending(writer: str | None, preset: str) -> Method:
    def answer(model: str, case: Case, seed: int) -> str:
        document, index = Document(case.document, read_markdown), sentences_in(case.document)[case]
        controls = [*map(parse_control, STYLE)]
        work = Mending(document, controls, partial(load, model, writer), {"preset": preset})
        if index in work.due:
            work.mend(index, seed)
        return case.answer_in(document.rewritten(work.mended()))

    def prepare(task: Task, _: Options) -> Prepared:
        model = task.model

        def write(batch: Batch, n: int, seed: int) -> list[Generation]:
            return [
                Generation(target=i, text=answer(model, target.data, seed * n + k))
                for i, target in batch.items()
                for k in range(n)
            ]

        usual = prepared(model, note=f"{preset} preset", writer=writer, preset=preset)
        return usual._replace(write=write)

    return Method("ours", "ctrlgen", prepare)
