PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo install test test-fast demo-model

demo: .venv/base.done
	$(BIN)/tbm demo

install: .venv/all.done

test: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy
	$(BIN)/python -m pytest

# Leaves out the tests that train, start processes or read data sets.
test-fast: install
	$(BIN)/python -m pytest -m "not slow"

# Remakes the model that ships in tbm/demo_model.
demo-model: install
	$(BIN)/python tools/make_demo_model.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/base.done: PACKAGE = .
.venv/all.done: PACKAGE = .[train,line,dev]

# MMDetection insists on OpenCV's desktop build, which does not load on a server without libGL.
.venv/base.done .venv/all.done: setup.cfg | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable "$(PACKAGE)"
	@$(BIN)/python -c "import cv2" 2>/dev/null || \
		$(BIN)/python -m pip install --quiet --force-reinstall --no-deps opencv-python-headless
	@touch $@
