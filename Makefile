# Every target sets up what it needs, in .venv. Times are for two CPU cores.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt
# Checkpoints. Run a killed target again, and it resumes from them.
RUNS ?= runs
BUILD := $(BIN)/python -m ctrlgen.eval.rebuild --runs $(RUNS) --models ctrlgen/bundles
TABLE := $(BIN)/python -m ctrlgen.eval.table.main --cache $(RUNS)/table

.PHONY: demo test lint quality story-quality bench eval-table eval-rescore e2e stories teacher parser

demo: .venv/.runtime
	$(BIN)/ctrlgen generate --control pos=DET,NUM,... --control length=20

test: .venv/.dev
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

# mypy cannot follow `package_dir`, so the four source folders are assembled into one tree.
lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/typed && mkdir -p build/typed/ctrlgen
	cp -R ctrlgen/* classifiers controls eval build/typed/ctrlgen
	cd build/typed && ../../$(BIN)/mypy --config-file ../../pyproject.toml --cache-dir ../mypy ctrlgen

# Control success, fluency and variety on targets made from the dev set.
quality: .venv/.judges
	$(BIN)/python -m ctrlgen.eval.quality.restaurants $(TASKS)

# Infilling and tags under the stories model. SAVED=1 only adds new labels to the last run.
story-quality: .venv/.judges
	$(BIN)/python -m ctrlgen.eval.quality.storytelling $(if $(SAVED),--saved)

# Calls, time and memory, on idle cores: about half an hour.
bench: .venv/.judges
	sh eval/bench/publish.sh

# The paper's tables. ROWS=, TASKS=, PROFILE=paper, MODEL= and WORKERS= are in docs/evaluation.md.
eval-table: .venv/.judges
	$(TABLE) --rows '$(or $(ROWS),default)' --tasks '$(or $(TASKS),all)' \
		--profile $(or $(PROFILE),quick) --model '$(or $(MODEL),e2e)' \
		$(if $(WORKERS),--workers '$(WORKERS)')

# The same tables from the saved generations alone.
eval-rescore: .venv/.judges
	$(TABLE) --rows none

# The e2e model and its classifiers, from scratch: about five hours.
e2e: .venv/.judges
	$(BUILD) e2e e2e-pos e2e-semantic e2e-tree

# The stories model and its tagger: about nine hours.
stories: .venv/.judges
	$(BUILD) stories stories-pos $(if $(START),--start $(START))

# The fluency judge: about ten minutes.
teacher: .venv/.runtime
	$(BUILD) teacher

# The stand-in for benepar_en3: about 45 minutes.
parser: .venv/.judges
	$(BUILD) stand-in stand-in-score

.venv/.runtime: setup.cfg constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) --editable .
	touch $@

.venv/.dev: .venv/.runtime
	$(INSTALL) --editable '.[dev]'
	touch $@

.venv/.judges: .venv/.runtime
	$(INSTALL) --editable '.[eval]'
	for name in en_core_web_md en_core_web_sm; do \
		$(BIN)/pip show --quiet $$name 2>/dev/null || $(BIN)/python -m spacy download $$name || exit; \
	done
	touch $@
