#!/usr/bin/env bash
# Builds JamSpell into the environment of the Python that is named. Needs g++.
set -euo pipefail
python=${1:?Name the Python to build for, as in: $0 .venv/bin/python}
prefix=$("$python" -c 'import sys; print(sys.prefix)')

# Its setup.py insists on SWIG 3, whose output calls a function that Python 3.12 has removed.
"$python" -m pip install --quiet swig==3.0.12 setuptools wheel
PATH="$prefix/bin:$PATH" CPPFLAGS="-DPyUnicode_GetSize=PyUnicode_GetLength ${CPPFLAGS:-}" \
    "$python" -m pip install --quiet --no-build-isolation jamspell==0.0.12

# It needs this locale. A copy in the environment also reaches compute nodes that lack it.
if command -v localedef >/dev/null && [ -e /usr/share/i18n/locales/en_US ]; then
    mkdir -p "$prefix/share/jamspell"
    localedef -i en_US -f UTF-8 "$prefix/share/jamspell/en_US.utf8"
fi
