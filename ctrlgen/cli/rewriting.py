"""One run of `rewrite`: from its flags to a mended document, and a list of what is left."""

import argparse
import hashlib
import sys
from functools import cache, partial

from ctrlgen.cli.display import Display
from ctrlgen.cli.options import load_model, settings_of, settle_model
from ctrlgen.control import Control
from ctrlgen.documents.cells import source_of
from ctrlgen.documents.document import BOM, Document
from ctrlgen.documents.mending import Mending, Outcome
from ctrlgen.errors import InputError, quoted
from ctrlgen.files.atomic import check_writable, write_atomically
from ctrlgen.files.export import check_free
from ctrlgen.files.journal import Journal
from ctrlgen.files.locate import weights_digest
from ctrlgen.jobs.job import file_digests
from ctrlgen.lm import fresh_seed
from ctrlgen.sampling.registry import parse_control
from ctrlgen.text.terminal import counted, print_note


class Rewriting:
    def __init__(self, args: argparse.Namespace) -> None:
        self.args, self.load = args, cache(partial(load_model, args))
        self.document = Document.read(args.file, args.encoding)
        controls = list(map(self._control, args.control))
        self.mending = Mending(self.document, controls, self.load, settings_of(args))
        self.journal: Journal | None = None

    def run(self) -> int:
        """Gives the exit status."""
        if self.mending.due:
            self.mending.check()
            self._mend(self._start())
        self._write(self.document.rewritten(self.mending.mended()))
        return self._report()

    def _control(self, spec: str) -> Control:
        try:
            return parse_control(spec)
        except InputError:
            if self.args.model is None:
                raise
        return parse_control(spec, self.load().bundle)  # it may be one that the model was taught

    def _start(self) -> int:
        """Take up an earlier run, if there was one. Gives the seed."""
        args, journal = self.args, self._journal()
        seed = next(
            s for s in (args.seed, journal and journal.seed, fresh_seed()) if isinstance(s, int)
        )
        self.load().stream([], 1, seed)  # which checks it
        if args.seed is None:
            print_note(f"seed {seed}")
        if journal:
            journal.start(seed)
            self.mending.outcomes |= {i: Outcome(**r) for i, (r,) in journal.finished.items()}
            if done := len(journal.finished):
                print_note(f"Continuing after {counted(done, 'sentence')} kept in {journal.path}.")
        self.journal = journal
        return seed

    def _journal(self) -> Journal | None:
        if not (args := self.args).out:
            return None
        # The journal counts sentences, so it is of no use if they are split in another way.
        sentences = "\0".join([self.document.source, *(s.text for s in self.document.sentences)])
        identity = {
            "input": hashlib.sha256(sentences.encode()).hexdigest(),
            "controls' files": file_digests(args.control),
            "controls": args.control,
            "settings": settings_of(args),
            "writer": self.load().writer,
        }
        model = settle_model(args)
        digest = weights_digest(self.load().bundle.folder or model)
        journal = Journal(args.out, identity, {model: digest})
        check_writable(journal.path)
        journal.restore(args.seed)
        return journal

    def _mend(self, seed: int) -> None:
        mending, sentences = self.mending, self.document.sentences
        print_note(f"Mending {len(mending.due):,} of {counted(len(sentences), 'sentence')}.")
        with Display(len(mending.due), len(mending.outcomes)) as display:
            for index in [i for i in mending.due if i not in mending.outcomes]:
                sentence, outcome = sentences[index], mending.mend(index, seed)
                if self.journal:
                    self.journal.add(index, [outcome._asdict()])
                display.advance()
                if outcome.source:
                    before, after = _one_line(source_of(sentence.cells)), _one_line(outcome.source)
                    display.change(f"line {sentence.line}", before, after)

    def _write(self, source: str) -> None:
        """Only a terminal gets text. Anything else gets the document's own encoding."""
        out, content = self.args.out, source.encode(self.document.encoding)
        if out:
            check_free(out, self.args.overwrite)  # it may have been made meanwhile
            write_atomically({out: content})
            if self.journal:
                self.journal.path.unlink(missing_ok=True)
        elif sys.stdout.isatty():
            print("\n".join(source.removeprefix(BOM).splitlines()), flush=True)
        else:
            sys.stdout.buffer.write(content)
            sys.stdout.buffer.flush()

    def _report(self) -> int:
        mending, name = self.mending, self.args.file
        left, sizes = list(mending.left()), mending.missed_sizes()
        for sentence, specs, reason in left:
            opening = quoted(_one_line(source_of(sentence.cells)))
            broken = " and ".join(map(quoted, specs))
            print_note(f"{name}:{sentence.line}: {opening} breaks {broken}, and stays: {reason}.")
        for spec in sizes:
            print_note(f"{name}: the whole still misses {quoted(spec)}.")
        total = counted(len(self.document.sentences), "sentence")
        print_note(
            f"Changed {len(mending.mended()):,} of {total}"
            + f"; {len(left):,} could not be mended" * bool(left)
            + f". Wrote {self.args.out}" * bool(self.args.out)
            + "."
        )
        return int(bool(left or sizes))


def _one_line(source: str) -> str:
    return " ".join(source.split())
