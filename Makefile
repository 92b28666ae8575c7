# Each target does its own set-up, in .venv.
PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: demo test lint docs benchmark wheel clean

demo: .venv/base.installed
	$(BIN)/wordvane demo

test: .venv/test.installed
	$(BIN)/python -m pytest -n auto --dist loadfile

lint: .venv/test.installed .venv/lint.installed
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/docs.installed
	mkdir -p build
	$(BIN)/typer docs/command_reference.py utils docs --name wordvane --output build/commands.md
	$(BIN)/zensical build --strict

# DATA, GLOVE and PWORD2VEC are described in docs/benchmarks.md.
benchmark: .venv/benchmarks.installed .venv/model2vec/pyvenv.cfg
	.ci/install-gensim $(BIN)/python
	$(BIN)/python -m pip install --quiet --ignore-requires-python hyperhyper
	# fastText's wheel has no AVX code.
	CXXFLAGS="-O3 -march=native -funroll-loops" $(BIN)/python -m pip install --quiet --no-deps \
		--force-reinstall --no-cache-dir --no-binary fasttext-community fasttext-community
	$(BIN)/python -m benchmarks $(DATA) headline --glove $(GLOVE) --pword2vec $(PWORD2VEC)
	$(BIN)/python -m benchmarks.text_embedding $(DATA) --model2vec .venv/model2vec/bin/python

# model2vec pins an older release of tokenizers.
.venv/model2vec/pyvenv.cfg:
	$(PYTHON) -m venv .venv/model2vec
	.venv/model2vec/bin/python -m pip install --quiet model2vec

wheel: .venv/pyvenv.cfg
	$(BIN)/python -m pip wheel --quiet --no-deps --wheel-dir dist .

clean:
	rm -rf .venv dist site wordvane-demo.png

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

.venv/%.installed: pyproject.toml | .venv/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --editable ".$(if $(filter base,$*),,[$*])"
	touch $@
