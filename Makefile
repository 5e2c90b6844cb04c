# Every target sets up what it needs, in .venv. Times are for two CPU cores.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt
# Checkpoints. Run a killed target again, and it resumes from them.
RUNS ?= runs
# $(call flag,name,VARIABLE) is --name=VALUE, as one word whatever it holds; or nothing, if it is empty.
flag = $(if $(value $2),--$1='$(subst ','\'',$(value $2))')
REBUILD = ctrlgen.eval.rebuild $(call flag,runs,RUNS) $(call flag,start,START) --models ctrlgen/bundles
BUILD = $(BIN)/python -m $(REBUILD)
# Without the --, torchrun takes --start for an abbreviation of its own --start-method.
ON_TWO_CORES = OMP_NUM_THREADS=1 $(BIN)/torchrun --standalone --nproc-per-node 2 -m -- $(REBUILD)
TABLE = $(BIN)/python -m ctrlgen.eval.table.main $(call flag,runs,RUNS)
DEMO := --control pos=DET,NUM,... --control length=20

.PHONY: demo test lint quality quality-e2e quality-english story-quality tuning-quality ablation bench eval-table eval-rescore
.PHONY: quality-facts benchmarks english e2e stories teacher parser

# First on the model that is wholly in the package. Status 2 comes with a message of its own.
demo: .venv/.runtime
	$(BIN)/ctrlgen generate --model e2e $(DEMO)
	$(BIN)/ctrlgen generate $(DEMO) || { [ $$? = 2 ] && \
		echo "Skipped english, which needs a connection for one download."; }

test: .venv/.dev
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

# mypy cannot follow `package_dir`, so the four source folders are assembled into one tree.
lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/typed && mkdir -p build/typed/ctrlgen
	cp -R ctrlgen/* classifiers controls eval build/typed/ctrlgen
	cd build/typed && ../../$(BIN)/mypy --config-file ../../pyproject.toml --cache-dir ../mypy ctrlgen

# Control success, fluency and variety on targets made from a model's dev set. TASKS=none only
# writes the page again, with any new readings.
quality: quality-e2e quality-english

quality-e2e: .venv/.judges
	$(BIN)/python -m ctrlgen.eval.quality.restaurants $(call flag,tasks,TASKS)

quality-english: .venv/.judges
	$(BIN)/python -m ctrlgen.eval.quality.everyday $(call flag,tasks,TASKS)

# english tuned on two small corpora, for ten minutes each. SAVED=1 only writes the page again.
tuning-quality: .venv/.judges
	$(BIN)/python -m ctrlgen.eval.quality.tuning $(call flag,runs,RUNS) $(if $(SAVED),--corpora none)

# The default preset, less one mechanism at a time. MODELS=none only writes the page again.
ablation: .venv/.judges
	$(BIN)/python -m ctrlgen.eval.quality.ablation $(call flag,models,MODELS)

# Whole meaning representations under `facts`: about half an hour, or less with REQUESTS=50.
# SAVED=1 only writes the page again.
quality-facts: .venv/.eval
	$(BIN)/python -m ctrlgen.eval.quality.facts $(call flag,requests,REQUESTS) $(if $(SAVED),--saved)

# Infilling and tags under the stories model. SAVED=1 only rescores the last run.
story-quality: .venv/.judges
	$(BIN)/python -m ctrlgen.eval.quality.storytelling $(if $(SAVED),--saved)

# Calls, time and memory, on idle cores: one to two hours.
bench: .venv/.judges
	sh eval/bench/publish.sh

# COLLIE, CommonGen and Yelp: under an hour. PROFILE=full and the rest are in docs/benchmarks.md.
benchmarks: .venv/.eval
	$(BIN)/python -m ctrlgen.eval.benchmarks.main $(call flag,runs,RUNS) $(call flag,rows,ROWS) \
		$(call flag,tasks,TASKS) $(call flag,profile,PROFILE) $(call flag,inputs,INPUTS) \
		$(call flag,split,SPLIT) $(call flag,model,MODEL) $(call flag,workers,WORKERS)

# The paper's tables. ROWS=, TASKS=, PROFILE=paper, MODEL= and WORKERS= are in docs/evaluation.md.
eval-table: .venv/.judges .venv/.en_core_web_sm
	$(TABLE) $(call flag,rows,ROWS) $(call flag,tasks,TASKS) $(call flag,profile,PROFILE) \
		$(call flag,model,MODEL) $(call flag,workers,WORKERS)

# The same tables from the saved generations alone.
eval-rescore: .venv/.judges .venv/.en_core_web_sm
	$(TABLE) --rows none

# The english model and its classifiers: about 8 core-hours. START= continues a bundle.
english: .venv/.judges
	$(ON_TWO_CORES) english
	$(BUILD) english-pos english-tree

# The e2e model and its classifiers, from scratch: about five hours.
e2e: .venv/.judges
	$(BUILD) e2e e2e-pos e2e-semantic e2e-tree

# The stories model, tuned from english: an hour.
stories: .venv/.runtime
	$(ON_TWO_CORES) stories

# The fluency judge: about ten minutes.
teacher: .venv/.runtime
	$(BUILD) teacher

# The stand-in for benepar_en3: about 45 minutes.
parser: .venv/.eval
	$(BUILD) stand-in stand-in-score

.venv/.runtime: setup.cfg constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) --editable .
	touch $@

.venv/.dev: .venv/.runtime
	$(INSTALL) --editable '.[dev]'
	touch $@

.venv/.eval: .venv/.runtime
	$(INSTALL) --editable '.[eval]'
	touch $@

.venv/.judges: .venv/.eval .venv/.en_core_web_md
	touch $@

.venv/.en_core_web_md .venv/.en_core_web_sm: | .venv/.runtime
	sh eval/get-pipeline.sh $(@:.venv/.%=%) $(PYTHON)
	touch $@
