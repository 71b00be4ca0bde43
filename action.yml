name: lanes
description: Runs .NET tests in parallel with lanes, keeps its history, and uploads the reports.

inputs:
  args:
    description: >-
      The arguments of the command, as you gave them to `dotnet test`. Quotes group words, and no
      shell expands them.
    default: ""
  command:
    description: >-
      `run`; `merge`, which also keeps the durations for the next run's shards; or `install`, which
      only puts lanes on the PATH and those durations in .lanes/durations.json.
    default: run
  shard:
    description: The part to run, such as 2/4. It is balanced by .lanes/durations.json, if any.
    default: ""
  working-directory:
    description: The folder in which lanes runs.
    default: .
  artifact:
    description: >-
      The name of the artifact with the reports, or `none`. The default differs for each job, leg
      of a matrix and attempt.
    default: ""
  cache-key:
    description: Any text. Each value has its own history, durations and records.
    default: ""
  allow-namespaces:
    description: Whether to lift Ubuntu's ban on user namespaces, on a GitHub-hosted runner only.
    default: "true"

outputs:
  results:
    description: The full path of the folder with the reports.
    value: ${{ steps.results.outputs.results }}

# Inputs reach the scripts only as variables, so no shell reads them as code.
runs:
  using: composite
  steps:
    - id: names
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        ACTION_COMMAND: ${{ inputs.command }}
        ACTION_ARGS: ${{ inputs.args }}
        ACTION_SHARD: ${{ inputs.shard }}
        ACTION_ARTIFACT: ${{ inputs.artifact }}
        ACTION_CACHE_KEY: ${{ inputs.cache-key }}
        ACTION_JOB_INDEX: ${{ strategy.job-index }}
      run: bash "$GITHUB_ACTION_PATH/scripts/ci/action.sh" names

    - id: cached
      if: steps.names.outputs.needs-install
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.names.outputs.install-folder }}
        key: ${{ steps.names.outputs.install-key }}

    - shell: bash
      run: bash "$GITHUB_ACTION_PATH/scripts/ci/action.sh" install

    - if: steps.names.outputs.needs-install && steps.cached.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.names.outputs.install-folder }}
        key: ${{ steps.names.outputs.install-key }}

    # That machine is discarded after the job. The settings of any other are its owner's.
    - if: inputs.allow-namespaces == 'true' && runner.environment == 'github-hosted'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/scripts/ci/action.sh" namespaces

    # A shard never reads this cache: another run could save to it between two shards.
    - if: inputs.command == 'install'
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.names.outputs.state }}/durations.json
        key: ${{ steps.names.outputs.durations-key }}${{ steps.names.outputs.version }}
        restore-keys: ${{ steps.names.outputs.durations-key }}

    - if: inputs.command == 'run' && steps.names.outputs.needs-history
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.names.outputs.state }}/history.db
        key: ${{ steps.names.outputs.history-key }}${{ steps.names.outputs.version }}
        restore-keys: ${{ steps.names.outputs.history-key }}

    - if: inputs.command == 'run' && steps.names.outputs.needs-records
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.names.outputs.state }}/affected
        key: ${{ steps.names.outputs.records-key }}${{ steps.names.outputs.version }}
        restore-keys: ${{ steps.names.outputs.records-key }}

    - id: lanes
      if: inputs.command != 'install'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        ACTION_COMMAND: ${{ inputs.command }}
        ACTION_ARGS: ${{ inputs.args }}
        ACTION_SHARD: ${{ inputs.shard }}
      run: exec bash "$GITHUB_ACTION_PATH/scripts/ci/action.sh" lanes

    - id: results
      if: always() && steps.lanes.outputs.results
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        ACTION_COMMAND: ${{ inputs.command }}
        ACTION_RESULTS: ${{ steps.lanes.outputs.results }}
        ACTION_EARLIER_RUN: ${{ steps.lanes.outputs.earlier-run }}
      run: bash "$GITHUB_ACTION_PATH/scripts/ci/action.sh" results

    # One file with such a character in its name, which a test may write, would fail the upload.
    # A dump holds every secret of its host.
    - if: always() && steps.results.outputs.results && inputs.artifact != 'none'
      uses: actions/upload-artifact@v7
      with:
        name: ${{ steps.names.outputs.artifact }}
        path: |
          ${{ steps.results.outputs.pattern }}
          !${{ steps.results.outputs.pattern }}/**/*[":<>|*?]*
          !${{ steps.results.outputs.pattern }}/**/*.dmp

    - if: ${{ !cancelled() && steps.results.outputs.has-history }}
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.names.outputs.state }}/history.db
        key: ${{ steps.names.outputs.history-key }}${{ steps.names.outputs.version }}

    - if: ${{ !cancelled() && steps.results.outputs.has-records }}
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.names.outputs.state }}/affected
        key: ${{ steps.names.outputs.records-key }}${{ steps.names.outputs.version }}

    - if: ${{ !cancelled() && steps.results.outputs.has-durations }}
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.names.outputs.state }}/durations.json
        key: ${{ steps.names.outputs.durations-key }}${{ steps.names.outputs.version }}
