#!/bin/sh
# Writes eval/results/speed.md. Run it from the repository's root, on idle cores.
set -eu
# The first dev targets of 24 tokens, the mean length. Both are hard: they use all of the repair.
POS='pos=DET,ADV,VERB,NOUN,PUNCT,NUM,ADP,ADP,NUM,PUNCT,ADP,DET,NOUN,NOUN,AUX,DET,PROPN,CCONJ,PRON,AUX,ADV,NOUN,ADJ,PUNCT'
TREE='tree=(S (NP (NP * *) * (VP * (PP * (NP * *)) (PP * (NP * *)))) * (VP * (NP (NP (QP * * * *) * *) (NP * * * * *))) *)'
PAGE=eval/results/speed.md

section() {
    printf '\n## %s\n\n' "$1"
    shift
    .venv/bin/ctrlgen bench --model e2e "$@"
}

{
    printf '# Speed\n\nWritten by `make bench`. '
    printf '[The method](../../docs/sampling.md#benchmarks) explains each suite.\n'
    section 'Presets under pos' presets --control "$POS" --plot eval/results/speed.png
    printf '\n![Perplexity against time under pos](speed.png)\n'
    section 'Presets under tree' presets --control "$TREE"
    section 'Decoders' decoders --control length=20 --steps 8 --block-size 4
    section 'Cold start' start --control pos=DET,NUM,... --control length=20
    section 'Scaling' scaling
} > "$PAGE.new"
mv "$PAGE.new" "$PAGE"
