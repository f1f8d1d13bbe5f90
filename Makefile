PYTHON ?= python3
METHOD ?= cmae
BIN := .venv/bin
RUN := $(BIN)/dental-lightning
INSTALLED := .venv/.installed

.PHONY: install test lint graphs demo bench gpu-check reproduce

install: $(INSTALLED)

$(INSTALLED): requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --prefer-binary --requirement requirements.txt
	$(BIN)/pip install --quiet --no-deps --editable .
	touch $@

test: install
	OMP_NUM_THREADS=1 $(BIN)/pytest --quiet --numprocesses auto --maxprocesses 4

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Each demo has a folder of its own, so that its runs are all version_0.
OUT := runs/demo-$(shell date +%Y%m%d-%H%M%S)
export SCANS = $(or $(DATA),$(OUT)/jaws)
WHERE = --data.root "$$SCANS" --trainer.default_root_dir $(OUT) $(OPTIONS)
PRETRAINED = $(OUT)/demo/$(METHOD)/version_0
TUNED = $(OUT)/demo/$(METHOD)_finetune/version_0
MESHES = ! -path '*/__MACOSX/*' ! -name '.*' \( -iname '*.stl' -o -iname '*.obj' -o -iname '*.ply' -o -iname '*.vtp' \)

demo: install
	$(if $(DATA),,$(RUN) synthesize --out "$$SCANS" --layout 3d-iosseg --patients 24 --faces 6000)
	$(RUN) fit --config configs/demo/$(METHOD).yaml $(WHERE)
	$(RUN) fit --config configs/demo/$(METHOD)_finetune.yaml $(WHERE) --model.encoder $(PRETRAINED)/checkpoints/best.ckpt
	$(RUN) test --config $(TUNED)/config.yaml --ckpt_path $(TUNED)/checkpoints/best.ckpt
	$(RUN) predict "$$(find -L "$$SCANS" $(MESHES) | sort | head -n 1)" --out $(OUT)/predicted
	@echo "Truth beside prediction: $(OUT)/demo/$(METHOD)_finetune_test/version_0/pictures/test_0.png"
	@echo "Correct it in the browser: $(RUN) review $(OUT)/predicted"

graphs: install
	$(BIN)/python -m dental_lightning.training.graphs

# open3d is the yardstick, and too large to be part of every install.
bench: install
	$(BIN)/pip install --quiet --constraint requirements.txt open3d
	$(BIN)/python benchmarks/speed.py $(if $(SCAN),--scan "$(SCAN)")
	$(BIN)/python benchmarks/meshsegnet_speed.py $(if $(SCAN),--scan "$(SCAN)")
	$(BIN)/python benchmarks/sizes.py $(if $(SCAN),--scan "$(SCAN)")
	$(BIN)/python benchmarks/training_speed.py

gpu-check: install
	$(BIN)/python benchmarks/gpu_check.py $(if $(DATA),--data "$(DATA)")

# The same folder each time, so that the same command goes on after a kill.
reproduce: OUT = runs/reproduce
reproduce: install
	$(if $(DATA),,$(error Name the scans: make reproduce DATA=DIR))
	$(BIN)/python benchmarks/reproduce.py --data "$(DATA)" --out "$(OUT)" \
		$(if $(MINUTES),--minutes $(MINUTES)) $(if $(SIZE),--size $(SIZE)) \
		$(if $(BASELINES),--baselines) $(if $(PLAN),--plan) $(OPTIONS)
