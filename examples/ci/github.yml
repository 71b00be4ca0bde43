# .github/workflows/test.yml, with shards. Make `merge` the required check.
# Replace YOUR_ORG/lanes with the repository that holds your copy of lanes.
# Leave out --collect if no test project references a coverage tool.
name: Test
on: [push, pull_request]

jobs:
  build:
    runs-on: ubuntu-latest
    # If this job is run again, the shards of its earlier build no longer count.
    outputs:
      id: ${{ github.run_attempt }}
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-dotnet@v5
        with:
          dotnet-version: 10.0.x
      # It also restores the durations, which go to every shard with the build.
      - uses: YOUR_ORG/lanes@main
        with:
          command: install
      - run: dotnet build -c Release
      # An artifact loses file modes, and an archive keeps them.
      - name: Pack the build
        run: |
          pwd >.lanes/built-at
          tar -cf "$RUNNER_TEMP/build.tar" --exclude=.git .
      - uses: actions/upload-artifact@v7
        with:
          name: build-${{ github.run_attempt }}
          path: ${{ runner.temp }}/build.tar
          retention-days: 7

  test:
    needs: build
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        index: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-dotnet@v5
        with:
          dotnet-version: 10.0.x
      - uses: actions/download-artifact@v8
        with:
          name: build-${{ needs.build.outputs.id }}
          path: ${{ runner.temp }}
      # WebApplicationFactory and coverlet need the sources at the build's path, and its packages.
      - name: Unpack the build
        run: |
          tar -xf "$RUNNER_TEMP/build.tar"
          pwd | diff .lanes/built-at - || { echo "Use runners with one workspace path."; exit 1; }
          dotnet restore
      # The attempt is in the name, so that a job that is run again does not hide its first failure.
      - uses: YOUR_ORG/lanes@main
        with:
          args: --no-build -c Release --collect "XPlat Code Coverage"
          shard: ${{ matrix.index }}/${{ strategy.job-total }}
          artifact: shard-${{ needs.build.outputs.id }}-${{ matrix.index }}-${{ github.run_attempt }}

  merge:
    needs: [build, test]
    # GitHub takes a required check that was skipped for a pass.
    if: always()
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-dotnet@v5
        with:
          dotnet-version: 10.0.x
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-${{ needs.build.outputs.id }}-*
          path: shards
      - uses: YOUR_ORG/lanes@main
        with:
          command: merge
          args: shards
