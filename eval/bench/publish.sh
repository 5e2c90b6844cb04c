#!/bin/sh
# Writes eval/results/speed-english.md and speed.md, or the page of the one model that is named.
# Run it from the repository's root, on idle cores.
set -eu
# The first dev targets of 24 tokens, the mean length. Both are hard: they use all of the repair.
POS='pos=DET,ADV,VERB,NOUN,PUNCT,NUM,ADP,ADP,NUM,PUNCT,ADP,DET,NOUN,NOUN,AUX,DET,PROPN,CCONJ,PRON,AUX,ADV,NOUN,ADJ,PUNCT'
TREE='tree=(S (NP (NP * *) * (VP * (PP * (NP * *)) (PP * (NP * *)))) * (VP * (NP (NP (QP * * * *) * *) (NP * * * * *))) *)'
TAG_LISTS=runs/tag-lists.txt

section() {
    printf '\n## %s\n\n' "$1"
    shift
    .venv/bin/ctrlgen bench --model "$model" "$@"
}

english() {
    mkdir -p runs
    .venv/bin/python -m ctrlgen.eval.benchmarks.tag_lists > "$TAG_LISTS"
    section 'Presets under whole tag lists' presets --requests "$TAG_LISTS" --repeats 3 \
        --teacher openai-community/gpt2
    section 'Exact controls' exact -n 4 --repeats 3
    section 'Cold start' start --control pos=DET,NUM,... --control length=20
    section 'Scaling' scaling -n 1000
}

e2e() {
    section 'Presets under pos' presets --control "$POS" --plot eval/results/speed.png
    printf '\n![Perplexity against time under pos](speed.png)\n'
    section 'Presets under tree' presets --control "$TREE"
    section 'Decoders' decoders --control length=20 --steps 8 --block-size 4
    section 'Cold start' start --control pos=DET,NUM,... --control length=20
    section 'Scaling' scaling
}

for model in ${1:-english e2e}; do
    case $model in
    english) page=eval/results/speed-english.md ;;
    e2e) page=eval/results/speed.md ;;
    *) echo "Name english or e2e." >&2 && exit 2 ;;
    esac
    {
        printf '# Speed of %s\n\nWritten by `make bench`. ' "$model"
        printf '[The method](../../docs/sampling.md#benchmarks) explains each suite.\n'
        "$model"
    } > "$page.new"
    mv "$page.new" "$page"
done
