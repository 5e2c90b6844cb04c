#!/bin/sh
# Put a spaCy pipeline into .venv. They are not on PyPI, so pip alone cannot.
# Usage, from the repository's root: sh eval/get-pipeline.sh en_core_web_md python3
set -eu
name=$1 outer_python=$2
site=$(.venv/bin/python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')

folder_in() {
    "$1" -c "import importlib.util as u; print(*u.find_spec('$name').submodule_search_locations)" \
        2>/dev/null
}

from_outer_python() {
    folder=$(folder_in "$outer_python") && cp -R "$folder" "$folder"-*-info "$site"
}

from_conda_forge() {
    scratch=$(mktemp -d) && trap 'rm -rf "$scratch"' EXIT &&
        micromamba create --quiet --yes --prefix "$scratch/env" --no-deps \
            --override-channels --channel conda-forge "spacy-model-$name=3.8" &&
        cp -RL "$scratch/env/$name"* "$site"
}

folder_in .venv/bin/python >/dev/null || from_outer_python || from_conda_forge 2>/dev/null ||
    .venv/bin/python -m spacy download "$name" 2>/dev/null || {
    cat >&2 <<END
spaCy's pipeline $name is missing, and could not be fetched. Do one of these, and run make again:
- install micromamba, which takes it from conda-forge;
- install conda-forge's spacy-model-$name where $outer_python finds it (PYTHON= names another);
- fetch its wheel from https://github.com/explosion/spacy-models/releases, and pass it to
  .venv/bin/pip install.
END
    exit 1
}
