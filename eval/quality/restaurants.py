"""The suites that measure `e2e`."""

from functools import partial

from ctrlgen.eval import e2e
from ctrlgen.eval.quality import targets
from ctrlgen.eval.quality.suites import Study, Suite, demo_target, free_target, main
from ctrlgen.eval.readings import READ
from ctrlgen.eval.teacher import Teacher

FAST, BEST = {"preset": "fast"}, {"preset": "best"}
SUITES = {
    "free": Suite(free_target, 192, 1, read=READ),
    "length": Suite(targets.length_targets, 4, 2, read=READ),
    "pos": Suite(partial(targets.pos_targets, 3 * READ), varied=6, read=3 * READ),
    "pos-fast": Suite(targets.pos_targets, options=FAST),
    "pos-best": Suite(targets.pos_targets, options=BEST),
    "demo": Suite(demo_target, 50, 1, read=READ),
    "semantic": Suite(targets.semantic_targets, 2, 2, read=READ),
    "semantic-three": Suite(targets.three_value_targets, varied=1),
    "semantic-pos": Suite(targets.semantic_pos_targets, varied=1),
    "tree": Suite(partial(targets.tree_targets, 3 * READ), varied=6, read=3 * READ),
    "tree-fast": Suite(targets.tree_targets, options=FAST),
    "tree-best": Suite(targets.tree_targets, options=BEST),
    "span": Suite(targets.span_targets, varied=2, read=READ),
    "semantic-tree": Suite(targets.semantic_tree_targets, varied=1),
    "include": Suite(targets.include_targets, varied=1, read=READ),
    "exclude": Suite(targets.exclude_targets, varied=1),
}
STUDY = Study(
    "e2e",
    SUITES,
    Teacher.load,
    dev=lambda: e2e.sentences(e2e.dev_rows()),
    train=lambda: e2e.sentences(e2e.train_rows()),
)

if __name__ == "__main__":
    main(STUDY)
