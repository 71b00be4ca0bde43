#!/usr/bin/env bash
# The steps of action.yml. The first argument names one, and the inputs come as ACTION_* variables.
set -euo pipefail

here=$(dirname "$0")
own=$RUNNER_TEMP/lanes-action
lanes=$own/install/bin/lanes

refuse() {
    echo "::error title=lanes::$1"
    exit 5
}

output() {
    [[ $2 != *$'\n'* ]] || refuse "The action's $1 must not have a line break."
    echo "$1=$2" >>"$GITHUB_OUTPUT"
}

digest() {
    printf '%s\n' "$@" | sha256sum | cut -c -12
}

# lanes keeps its state at the root of the git work tree, or else in the current folder.
state_folder() {
    local folder
    folder=$(pwd -P)
    until [ -z "$folder" ] || [ -e "$folder/.git" ]; do
        folder=${folder%/*}
    done
    echo "${folder:-$(pwd -P)}/.lanes"
}

# Sets `words`. xargs knows quotes and backslashes, and expands and runs nothing.
split_arguments() {
    printf '%s' "${ACTION_ARGS//$'\\\n'/}" | xargs -r printf '%s\0' >"$own/words" 2>/dev/null ||
        refuse "The input args has a quote that is not closed on its line."
    mapfile -d '' words <"$own/words"
    rm "$own/words"
}

# The results folder that `words` or the variable asks for.
named_results() {
    local folder=${LANES_RESULTS_DIRECTORY:-TestResults} previous='' word
    for word in "${words[@]}"; do
        [ "$word" != -- ] || break
        [[ $word != --results-directory[=:]* ]] || folder=${word#--results-directory?}
        [ "$previous" != --results-directory ] || folder=$word
        previous=$word
    done
    realpath -m -- "$folder"
}

# A text field of the last run in this work tree, or nothing.
last_run() {
    { "$lanes" status --json 2>/dev/null || true; } |
        sed -nE "/\"last_run\"/,\$ s/^    \"$1\": \"(.*)\",?\$/\\1/p" | sed -E 's/\\(.)/\1/g'
}

step_names() {
    case $ACTION_COMMAND in
    run | merge | install) ;;
    *) refuse "The input command must be run, merge or install." ;;
    esac
    [ -z "$ACTION_SHARD" ] || [ "$ACTION_COMMAND" = run ] ||
        refuse "The input shard is only for the command run."
    [ -z "$ACTION_ARGS" ] || [ "$ACTION_COMMAND" != install ] ||
        refuse "The command install takes no args."
    local key state uses suffix='' job=$GITHUB_JOB-${ACTION_JOB_INDEX:-0}
    key=$(bash "$here/install.sh" --key)
    output install-key "lanes-install-$key"
    output install-folder "$own/install"
    grep -qsxF "$key" "$own/install/key" || output needs-install true

    # Neither a cache nor an artifact can be replaced, so each use of the action has its own.
    mkdir -p "$own"
    [ "$ACTION_COMMAND" = install ] || echo >>"$own/uses"
    uses=$(grep -sc '' "$own/uses" || true)
    [ "${uses:-0}" -le 1 ] || suffix=-$uses
    output artifact "${ACTION_ARTIFACT:-lanes-$job-$GITHUB_RUN_ATTEMPT$suffix}"
    output version "$GITHUB_RUN_ID-$GITHUB_RUN_ATTEMPT-$job$suffix"
    output history-key "lanes-history-$(digest "$GITHUB_WORKFLOW" "$ACTION_CACHE_KEY" "$job")-"
    output records-key "lanes-records-$(digest "$GITHUB_WORKFLOW" "$ACTION_CACHE_KEY" "$job")-"
    output durations-key "lanes-durations-$(digest "$GITHUB_WORKFLOW" "$ACTION_CACHE_KEY")-"

    # A cache is found only under the path that saved it, and workspaces differ between runners.
    state=$(state_folder)
    mkdir -p "$state"
    echo '*' >"$state/.gitignore"
    output state "$(realpath --relative-to="$GITHUB_WORKSPACE" "$state")"
    [ -e "$state/history.db" ] || output needs-history true
    [ -e "$state/affected" ] || output needs-records true
}

step_install() {
    bash "$here/install.sh" "$own/install"
    echo "$own/install/bin" >>"$GITHUB_PATH"
}

step_namespaces() {
    local setting=kernel.apparmor_restrict_unprivileged_userns
    if [ "$(sysctl -n $setting 2>/dev/null)" = 1 ]; then
        sudo -n sysctl -w $setting=0 || echo "lanes will map ports instead."
    fi
}

step_lanes() {
    local words flags=() results durations
    split_arguments
    results=$(named_results)
    durations=$(state_folder)/durations.json
    output results "$results"
    output earlier-run "$(last_run run_id)"
    [ "$ACTION_COMMAND" != merge ] || flags+=(--results-directory "$results")
    if [ -n "$ACTION_SHARD" ]; then
        flags+=(--shard "$ACTION_SHARD")
        [ ! -e "$durations" ] || flags+=(--durations "$durations")
    fi
    local command=$ACTION_COMMAND
    unset ACTION_ARGS ACTION_COMMAND ACTION_SHARD
    # In this shell's place, lanes gets the signal of a cancelled job, and sets the exit code.
    exec "$lanes" "$command" "${flags[@]}" "${words[@]}"
}

# lanes.ini or a runsettings file may have named another folder than the arguments did.
step_results() {
    local results=$ACTION_RESULTS
    if [ "$(last_run run_id)" != "$ACTION_EARLIER_RUN" ]; then
        results=$(last_run results_folder)
    fi
    output results "$results"
    # shellcheck disable=SC2001 # it replaces a class of characters
    output pattern "$(sed 's/[[*?]/[&]/g' <<<"$results")"
    if [ "$ACTION_COMMAND" = merge ]; then
        ! "$lanes" durations "$results" -o "$(state_folder)/durations.json" ||
            output has-durations true
    elif [ -e "$(state_folder)/history.db" ]; then
        output has-history true
        [ ! -e "$(state_folder)/affected" ] || output has-records true
    fi
}

"step_$1"
