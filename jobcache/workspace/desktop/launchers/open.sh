#!/bin/sh
# uv fetches a suitable Python by itself. Without uv, one must be installed.
cd "$(dirname "$0")" || exit
if command -v uv >/dev/null; then exec uv run --no-project --python ">=3.14" launch.py; fi
for python in python3.15 python3.14 python3; do
  if command -v "$python" >/dev/null; then exec "$python" launch.py; fi
done
echo "Install Python 3.14 or later from https://www.python.org/downloads/, then open this again." >&2
exit 1
