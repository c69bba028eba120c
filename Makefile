PYTHON ?= python3
SPEC ?= square-wave:1.5
# With an NVIDIA card the tests get CuPy, and run on the card as well as on the emulated one.
EXTRAS ?= $(shell nvidia-smi -L 2>/dev/null | grep -q '^GPU' && echo dev,gpu || echo dev)

.PHONY: study test slow-test nvrtc-test wheel-test oldest-test

study: .venv-study/installed
	.venv-study/bin/binperc study "$(SPEC)" --out study

test: .venv/installed
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports
	.venv/bin/pytest --numprocesses 2 --dist worksteal -m "not slow"

# The manual's longest examples, and the tests that wait for clusters or kill a sweep.
slow-test: .venv/installed
	.venv/bin/pytest -m slow

# Compiles the GPU's kernels with NVIDIA's own compiler, and holds the emulated CuPy against the real one. It needs no
# card, but 3.4 GB for the extra `gpu`.
nvrtc-test: .venv-gpu/installed
	.venv-gpu/bin/python -c 'import cupy'
	.venv-gpu/bin/pytest tests/gpu/test_real_cupy.py

# Builds the sdist, and from that a wheel. Installs it outside the checkout, and runs it there.
wheel-test:
	place=$$(mktemp -d) && trap 'rm -rf "$$place"' EXIT && $(PYTHON) -m venv "$$place/venv" && \
	"$$place/venv/bin/pip" install --quiet build && "$$place/venv/bin/python" -m build --outdir "$$place" . && \
	cd "$$place" && venv/bin/pip install --quiet --no-compile ./*.whl && \
	venv/bin/binperc study square-wave:1.5 --n 200 --samples 3 --max-iterations 100 && \
	venv/bin/binperc generate sign --n 200 --alpha 0.5 --out a.npz && venv/bin/binperc collide a.npz --overlap 0.5 && \
	venv/bin/binperc solve a.npz --out weights.txt && venv/bin/binperc inspect a.npz weights.txt && \
	venv/bin/python -c 'from binperc.operators.gpu.card import source; source()' && \
	venv/bin/binperc reproduce fig2 && test -s study/study.png && test -s reproduced/fig2.pdf

# The tests, on the oldest versions that pyproject.toml allows of what users install. Those call their own, newer
# dependencies in deprecated ways. TESTS=tests/files runs a part.
oldest-test: .venv-oldest/installed
	.venv-oldest/bin/pytest --numprocesses 2 --dist worksteal \
		-W ignore::DeprecationWarning -W ignore::pytest.PytestRemovedIn10Warning $(TESTS)

.venv-oldest/installed: pyproject.toml
	$(PYTHON) -m venv --clear .venv-oldest
	sed -n '/^dependencies = /,/^test = /p' pyproject.toml | grep -o '"[^"]*>=[^"]*"' | \
		sed -e 's/"//g' -e 's/\[.*\]//' -e 's/>=/==/' > .venv-oldest/oldest.txt
	.venv-oldest/bin/pip install --quiet --no-compile --constraint .venv-oldest/oldest.txt --editable '.[test]'
	touch $@

.venv-study/installed: pyproject.toml
	$(PYTHON) -m venv .venv-study
	.venv-study/bin/pip install --quiet --editable .
	touch $@

.venv-gpu/installed: pyproject.toml
	$(PYTHON) -m venv .venv-gpu
	.venv-gpu/bin/pip install --quiet --no-compile --editable '.[gpu]' pytest hypothesis
	touch $@

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --no-compile --editable '.[$(EXTRAS)]'
	touch $@
