#!/usr/bin/env bash
# Run the tests with the oldest version that pyproject.toml allows of each direct dependency.
# Arguments go to pytest. PYTHON picks the interpreter, and LOWEST where the environment is made.
set -euo pipefail
cd "$(dirname "$0")/.."
uv=${UV:-.venv/bin/uv}
venv=${LOWEST:-.venv/lowest}

# Without the slurm extra, which would raise NumPy above its bound.
"$uv" venv --quiet --clear --python "${PYTHON:-$(cat .python-version)}" "$venv"
"$uv" pip install --quiet --python "$venv" --resolution lowest-direct \
    --editable '.[era5,era5-open,methods]'

# The test tools must fit what is installed, and may raise none of it.
"$uv" pip freeze --quiet --python "$venv" --exclude-editable >"$venv/lowest.txt"
"$uv" pip install --quiet --python "$venv" --constraint "$venv/lowest.txt" --editable '.[test]'

"$venv/bin/pytest" --numprocesses 2 --dist loadfile --no-loadscope-reorder "$@"
