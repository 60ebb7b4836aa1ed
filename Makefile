# Each target sets up what it needs in .venv. It takes Python 3.11 or later and a C++17 compiler.
PYTHON ?= python3
BIN := .venv/bin
ONLY ?= bench
NATIVE_SOURCES := pyproject.toml CMakeLists.txt $(shell find cpp -type f)
# Many tests and benchmarks start Python, which would compile scikit-learn each time without bytecode.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint format docs bench figures clean

demo: .venv/has-smiles
	mkdir -p build/demo
	$(BIN)/resonart cluster examples/nci.smi \
		-o build/demo/labels.csv --report build/demo/report.html
	@head -n 5 build/demo/labels.csv
	@echo "The labels are in build/demo/labels.csv. Open build/demo/report.html to see them."

test: .venv/has-test
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: .venv/has-test .venv/has-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/clang-format --dry-run --Werror $(shell find cpp examples tests -name '*.[ch]pp')
	$(BIN)/run-clang-tidy.py -quiet -clang-tidy-binary $(BIN)/clang-tidy -p build/python \
		-extra-arg=-fno-openmp -extra-arg=-Wno-deprecated-declarations -config-file .clang-tidy

format: .venv/has-lint
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format
	$(BIN)/clang-format -i $(shell find cpp examples tests -name '*.[ch]pp')

docs: .venv/has-docs
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env --conf-dir docs . build/site
	cp build/site/README.html build/site/index.html
	@echo "Open build/site/index.html."

bench: .venv/has-bench
	OMP_NUM_THREADS=2 $(BIN)/pytest $(ONLY)

figures: .venv/has-bench
	$(BIN)/python docs/figures/draw.py

clean:
	rm -rf .venv build

# setuptools builds the dependencies that have no wheel, such as odfpy.
.venv/can-build:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile scikit-build-core pybind11 cmake ninja 'setuptools>=70.1'
	touch $@

# An editable install with one extra. Only what has changed is compiled again.
.venv/has-%: .venv/can-build $(NATIVE_SOURCES)
	PATH="$(CURDIR)/$(BIN):$$PATH" pip install --quiet --no-compile --no-build-isolation \
		--config-settings build-dir=build/python --editable '.[$*]'
	touch $@
