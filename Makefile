# Each target installs what it needs into .venv. PYTHON=python3.12 chooses the interpreter.
PORT ?= 8000
SENDS ?= 500
BIN := .venv/bin
INSTALL := PYTHON="$(PYTHON)" sh .ci/install
# Many tests wait for other processes, so more of them run at once than there are cores.
PYTEST := $(BIN)/pytest -n 3 --dist worksteal -m "not fleet and not pages"
# The tests start hundreds of processes, and each would compile the project again.
unexport PYTHONDONTWRITEBYTECODE
# These start a Console of their own, or a browser, as a new user would.
END_TO_END := deploy formats install journeys operations
# The database makes no difference to these.
MACHINE_SIDE := channels cli deploy install practice_google presets sandbox

.PHONY: help demo run test test-journeys test-postgres test-fleet test-pages test-faults test-schema test-emulator test-typescript test-presets bench bench-everything bench-soak bench-scale bench-audit bench-sign-in fit-sign-in docs lint lock runtime-packages dev-packages

help:
	@echo "make demo [PORT=8000]  Try the Console with a practice mailbox"
	@echo "make run [PORT=8000]   Run it for real use"
	@echo "make test [ARGS=...]   Run the tests on SQLite; ARGS go to pytest"
	@echo "make test-journeys     Test first starts, the demo, the main journeys, backup, restore and old data"
	@echo "make test-postgres     Run the server's tests on a throwaway PostgreSQL"
	@echo "make test-fleet        Test real workers, with a throwaway PostgreSQL and Redis"
	@echo "make test-pages        Check every page with axe, and hidden text against Chromium; SCREENSHOTS=folder takes pictures instead"
	@echo "make test-faults       Send mail while everything crashes; takes SENDS=500 and SEED=n"
	@echo "make test-schema       Send the API generated requests, on PostgreSQL; takes EXAMPLES=10 and SEED=0"
	@echo "make test-emulator     Check Gmail against the npm package emulate; needs Node"
	@echo "make test-typescript   Check MCP with the official TypeScript client; needs Node"
	@echo "make test-presets      Run Claude Code and Codex in the sandbox; needs Node and bubblewrap"
	@echo "make bench [ARGS=...]  Time the Console and its peer; ARGS are row names, --repeat N, --large, --no-peer, --fleet"
	@echo "make bench-everything  Time every page, API route and command at two sizes; ARGS are row names, --all, --postgres"
	@echo "make bench-soak        Watch memory and connections under steady load; ARGS='--minutes 10'"
	@echo "make bench-scale       Time a large organization: machines, agents and cron jobs"
	@echo "make bench-audit       Time exports of a million audit rows"
	@echo "make bench-sign-in     Measure how well and how fast sign-in secrets are found in mail"
	@echo "make fit-sign-in       Fit the weights of the signals that recognize sign-in secrets"
	@echo "make docs              Write the command and settings references from the code"
	@echo "make lint              Check style, types, imports and migrations"
	@echo "make lock [ARGS=-U]    Write requirements.txt from pyproject.toml; -U upgrades"

demo: runtime-packages
	@exec $(BIN)/ravi-console demo --port "$(PORT)"

run: runtime-packages
	@exec $(BIN)/ravi-console serve --port "$(PORT)"

test: dev-packages
	@echo "Leaving out the slowest tests. Run those with: make test-journeys test-fleet test-pages"
	TEST_POSTGRES_URL= $(PYTEST) $(END_TO_END:%=--ignore=tests/%) $(ARGS)

test-journeys: dev-packages
	TEST_POSTGRES_URL= $(PYTEST) $(END_TO_END:%=tests/%) $(ARGS)

test-postgres: dev-packages
	$(BIN)/python -m tests.services $(PYTEST) $(MACHINE_SIDE:%=--ignore=tests/%) $(ARGS)

test-pages: dev-packages
	TEST_POSTGRES_URL= $(BIN)/pytest -m pages tests/console tests/mail/chromium $(ARGS)

test-fleet: dev-packages
	$(BIN)/pytest -n 3 --dist loadgroup -m fleet $(ARGS)

test-faults: dev-packages
	TEST_FAULT_SENDS="$(SENDS)" TEST_FAULT_SEED="$(or $(SEED),random)" $(BIN)/pytest -s tests/fleet/test_faults.py $(ARGS)

test-schema: dev-packages
	RAVI_TEST_SCHEMA=1 TEST_SCHEMA_EXAMPLES="$(EXAMPLES)" TEST_SCHEMA_SEED="$(SEED)" $(BIN)/python -m tests.services $(BIN)/pytest -s tests/schema $(ARGS)

test-emulator: dev-packages
	@command -v npm >/dev/null || { echo "make test-emulator needs Node and npm." >&2; exit 1; }
	npm install --prefix tests/emulator --no-save --no-package-lock --ignore-scripts --no-audit --no-fund emulate@0.11.2
	RAVI_TEST_EMULATOR=1 $(BIN)/pytest tests/emulator $(ARGS)

test-typescript: dev-packages
	@command -v npm >/dev/null || { echo "make test-typescript needs Node and npm." >&2; exit 1; }
	npm install --prefix tests/mcp_clients/typescript --no-save --no-package-lock --ignore-scripts --no-audit --no-fund @modelcontextprotocol/client@2.6.0
	RAVI_TEST_TYPESCRIPT=1 $(BIN)/pytest tests/mcp_clients/test_typescript.py $(ARGS)

# Claude Code's install script puts its program in place, so that one script is run.
test-presets: dev-packages
	@command -v npm >/dev/null || { echo "make test-presets needs Node and npm." >&2; exit 1; }
	npm install --prefix tests/presets/programs --no-save --no-package-lock --ignore-scripts --no-audit --no-fund @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.4
	node tests/presets/programs/node_modules/@anthropic-ai/claude-code/install.cjs
	RAVI_TEST_PRESETS=1 $(BIN)/pytest tests/presets $(ARGS)

bench: runtime-packages
	@exec $(BIN)/python -m benchmarks $(ARGS)

bench-everything: dev-packages
	@exec $(BIN)/python -m benchmarks.everything $(ARGS)

bench-soak: runtime-packages
	@exec $(BIN)/python -m benchmarks.soak $(ARGS)

bench-scale: runtime-packages
	@exec $(BIN)/python -m benchmarks.scale

bench-audit: runtime-packages
	@exec $(BIN)/python -m benchmarks.audit

bench-sign-in: runtime-packages
	@exec $(BIN)/python -m benchmarks.sign_in

# Only this needs SciPy, so it is not among the project's packages.
fit-sign-in: dev-packages
	$(BIN)/uv pip install --quiet --python $(BIN)/python scipy
	$(BIN)/python -m benchmarks.sign_in_fit

docs: runtime-packages
	$(BIN)/python -m tests.docs

lint: dev-packages
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	sh .ci/check-migrations

lock:
	@$(INSTALL) uv
	@sh .ci/lock requirements.txt $(ARGS)

runtime-packages:
	@$(INSTALL) runtime

dev-packages:
	@$(INSTALL) dev
