#!/bin/sh
# Records a GPU's output for each part of ../programs. Needs a card of compute capability 9.0.
# usage: record-programs.sh ANSWERS HOPPER_ANSWERS FOLDER    (the built programs, and where the recordings go)
set -eu
nvidia-smi --query-gpu=name,driver_version --format=csv,noheader >"$3/device.txt"
for part in integer-atomics float-atomics vector-atomics loads-and-stores shuffles votes barrier-reductions \
  printf; do
  timeout 20 "$1" "$part" >"$3/$part.txt"
done
for part in matrix-moves mma wmma wgmma tensor-copies bulk-reductions; do
  timeout 20 "$2" "$part" >"$3/$part.txt"
done
