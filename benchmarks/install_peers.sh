#!/bin/sh
# Make the peers' environment in DIR. PYTHON is the interpreter that will run the benchmarks.
set -eu
dir=${1:?usage: [PYTHON=.venv/bin/python] benchmarks/install_peers.sh DIR}
python=${PYTHON:-.venv/bin/python}
here=$(dirname "$0")

# Every contender loads the same fitted models, so the models' libraries must match.
pins=$(PYTHONPATH="$here/.." "$python" -c 'from benchmarks import tasks; print(tasks.MODEL_LIBRARIES)')

"$python" -m venv "$dir"
# shellcheck disable=SC2086 # one word for each pin
"$dir/bin/python" -m pip install --quiet -r "$here/peers.txt" $pins
"$dir/bin/python" -m pip install --quiet --no-deps melime==0.3

# Only the suite similar_words needs it, in both environments, and is skipped without it.
for each in "$python" "$dir/bin/python"; do
    "$each" -m pip show --quiet en_core_web_md 2>/dev/null ||
        "$each" -m spacy download en_core_web_md >/dev/null 2>&1 ||
        echo "$each could not download spaCy's en_core_web_md: similar_words will be skipped." >&2
done
