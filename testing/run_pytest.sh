#!/usr/bin/env bash
# Runs pytest under Meson's gtest protocol, whose report is JUnit XML too, so each test counts.
if ! type -P pytest >/dev/null; then
  echo "skipped: pytest, NumPy and Pillow are needed"
  exit 77
fi
PYTHONPATH=$(dirname "$0") PYTHONDONTWRITEBYTECODE=1 \
  exec pytest -p no:cacheprovider -ra "${@/#--gtest_output=xml:/--junitxml=}"
