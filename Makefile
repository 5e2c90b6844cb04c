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
# Followed by a page's name. docs/evaluation.md explains the variables. SAVED=1 generates nothing.
EVAL = $(BIN)/python -m ctrlgen.eval $(call flag,runs,RUNS) $(call flag,tasks,TASKS) \
	$(call flag,rows,ROWS) $(call flag,profile,PROFILE) $(call flag,inputs,INPUTS) \
	$(call flag,split,SPLIT) $(call flag,model,MODEL) $(call flag,workers,WORKERS) \
	$(call flag,samples,SAMPLES) $(call flag,against,AGAINST) \
	$(call flag,writer,WRITER) $(if $(SAVED),--rows=none) $(if $(REREAD),--reread)
DEMO := --control pos=DET,NUM,... --control length=20

.PHONY: demo test lint quality quality-e2e quality-english story-quality tuning-quality ablation bench eval-table eval-rescore
.PHONY: quality-everyday quality-facts combinations benchmarks english harm-classifier quality-harm e2e stories teacher parser

# First on e2e, which needs no download. On status 2, ctrlgen has already printed the reason.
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

# Control success, fluency and variety, on targets made from a model's dev set.
quality: quality-e2e quality-english

quality-e2e quality-english: .venv/.judges
	$(EVAL) $(@:quality-%=%)

# Whole meaning representations under `facts`: about half an hour, or less with REQUESTS=50.
quality-facts: .venv/.eval
	$(EVAL) facts $(call flag,inputs,REQUESTS)

# Everyday requests, beside the writer alone.
quality-everyday: .venv/.judges
	$(EVAL) everyday

# english tuned on two small corpora, for ten minutes each.
tuning-quality: .venv/.judges
	$(EVAL) tuning

# Infilling and tags under the stories model.
story-quality: .venv/.judges
	$(EVAL) stories

# Misses and wrong refusals, on random combinations of exact controls.
combinations: .venv/.eval
	$(EVAL) combinations --preset fast

# The default preset, less one mechanism at a time. MODELS=e2e runs one model's tasks.
ablation: .venv/.judges
	$(EVAL) ablation $(call flag,tasks,MODELS)

# Requests on sensitive subjects, with and without steering away from harm: about 20 minutes.
quality-harm: .venv/.eval
	$(EVAL) harm

# Calls, time and memory, on idle cores: one to two hours.
bench: .venv/.judges
	$(EVAL) speed-jobs
	$(EVAL) speed-english
	$(EVAL) speed

# The public benchmarks: some hours. TASKS= chooses among them.
benchmarks: .venv/.eval
	$(EVAL) benchmarks

# The paper's tables.
eval-table: .venv/.judges .venv/.en_core_web_sm
	$(EVAL) table

# The same tables from the saved generations alone.
eval-rescore: .venv/.judges .venv/.en_core_web_sm
	$(EVAL) table --rows=none

# The english model and its classifiers: about 8 core-hours. START= continues a bundle.
english: .venv/.judges
	$(ON_TWO_CORES) english
	$(BUILD) english-pos english-tree english-harm

# Only its classifier of harmful text: about two minutes.
harm-classifier: .venv/.eval
	$(BUILD) english-harm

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
