# Copy this to .github/workflows/, and set the variable HEISENLAB_URL to a git URL of Heisenlab.
name: Heisenlab
on: [push, pull_request]

permissions:
  actions: read
  contents: read
  security-events: write

jobs:
  check:
    runs-on: ubuntu-latest
    container: nvidia/cuda:13.0.0-devel-ubuntu24.04
    steps:
      - name: Install tools
        run: apt-get update && apt-get install -y --no-install-recommends ca-certificates cmake git make
      - uses: actions/checkout@v4
      - name: Build Heisenlab
        env:
          URL: ${{ vars.HEISENLAB_URL }}
        run: |
          git clone --depth 1 "$URL" /opt/heisenlab
          /opt/heisenlab/scripts/run --version
          echo /opt/heisenlab/build/apps/scenario-runner >> "$GITHUB_PATH"
      - name: Build the tests
        run: |
          cmake -B build -DCMAKE_CUDA_RUNTIME_LIBRARY=Shared -DCMAKE_CUDA_FLAGS='-lineinfo -g'
          cmake --build build
      - name: Check the tests
        run: |
          scenario-runner check --backend cpu --sarif heisenlab.sarif --html heisenlab.html -- ctest --test-dir build
      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() && hashFiles('heisenlab.sarif') != '' }}
        with:
          sarif_file: heisenlab.sarif
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: heisenlab-report
          path: heisenlab.html
