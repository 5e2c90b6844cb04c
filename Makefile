# Every target sets up what it needs, in .venv. Times are for two CPU cores.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt
# Checkpoints. Run a killed target again, and it resumes from them.
RUNS ?= runs
BUILD := $(BIN)/python -m ctrlgen.eval.build --runs $(RUNS) --bundle ctrlgen/bundles/e2e

.PHONY: demo test lint quality e2e teacher

demo: .venv/.runtime
	$(BIN)/ctrlgen generate --control pos=DET,NUM,... --control length=20

test: .venv/.dev
	$(BIN)/pytest

# mypy cannot follow `package_dir`, so the four source folders are assembled into one tree.
lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/typed && mkdir -p build/typed/ctrlgen
	cp -R ctrlgen/* classifiers controls eval build/typed/ctrlgen
	cd build/typed && ../../$(BIN)/mypy --config-file ../../pyproject.toml --cache-dir ../mypy ctrlgen

# Control success, fluency and variety on targets made from the dev set.
quality: .venv/.tagger
	$(BIN)/python -m ctrlgen.eval.quality $(TASKS)

# The bundled model and its classifiers, from scratch: about five hours.
# START=e2e continues from the bundled weights instead.
e2e: .venv/.tagger
	$(BUILD) denoiser $(if $(START),--start $(START))
	$(BUILD) pos
	$(BUILD) semantic

# The fluency judge: about ten minutes.
teacher: .venv/.runtime
	$(BUILD) teacher

.venv/.runtime: setup.cfg constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) --editable .
	touch $@

.venv/.dev: .venv/.runtime
	$(INSTALL) --editable '.[dev]'
	touch $@

.venv/.tagger: .venv/.runtime
	$(BIN)/python -c 'import en_core_web_md' 2>/dev/null || $(BIN)/python -m spacy download en_core_web_md
	touch $@
