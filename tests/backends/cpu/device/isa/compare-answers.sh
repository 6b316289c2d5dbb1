#!/bin/bash
# Runs one part of a program in programs/ on the CPU back end. It must be clean, and print what a GPU printed.
# usage: compare-answers.sh RUNNER ANSWERS PART
set -euo pipefail
"$1" check --backend cpu -- "$2" "$3" | diff -u -F '^[^ ]' "$(dirname "$0")/recorded/$3.txt" -
