#!/bin/sh
# Builds and seeds the fuzzers, and runs each. Corpora and findings stay in the build folder.
# Usage, from the repository's root: tests/fuzz/run.sh BUILD SECONDS [NAME...]
set -eu

build=$(realpath -m "$1")
seconds=$2
shift 2
[ $# -gt 0 ] || set -- filter metadata wire

# Each seed_NAME writes into the folder $1.
seed_filter() {
    split -l 1 - "$1/" <<'END'
FullyQualifiedName~A.B&(Category=D|Name!=E)
ClassName!~A\(1\)|Priority=1
/*/*/(A*)|(B)/*[Category=D]
/**[(Category!=D)&(Owner=*)]
cat == D && !(test =~ /A\.B/ or method != 'E')
END
}

seed_metadata() {
    for fixture in Xunit2 Nunit Mstest3; do
        dotnet build "tests/fixtures/conformance/$fixture" --disable-build-servers --nologo \
            --verbosity quiet --artifacts-path "$build/fixtures"
        cp "$build/fixtures/bin/$fixture/debug/$fixture.dll" "$1"
    done
}

seed_wire() {
    body='{"a":["\u0000\ud800\ud83d\ude00\\u0041é",-1.5e3,7,true,null],"b":{}}'
    size=$(printf %s "$body" | wc -c)
    printf %s "$body" >"$1/json"
    printf '%b%s' "\\0$(printf %o "$size")" "$body" >"$1/leb128"
    printf 'Content-Length: %d\r\nContent-Type: x\r\n\r\n%s' "$size" "$body" >"$1/headers"
}

[ -f "$build/build.ninja" ] || CC=clang meson setup "$build" -Dfuzz=true -Doptimization=1 \
    -Db_sanitize=address,undefined -Db_lundef=false

# GLib's own allocator would hide leaks and overruns from the sanitizer.
export G_SLICE=always-malloc G_DEBUG=fatal-criticals
status=0
for name; do
    ninja -C "$build" "tests/fuzz/fuzz-$name"
    mkdir -p "$build/seeds/$name" "$build/corpus/$name"
    case $name in
    filter) seed_filter "$build/seeds/$name" ;;
    metadata) seed_metadata "$build/seeds/$name" ;;
    wire) seed_wire "$build/seeds/$name" ;;
    esac
    "$build/tests/fuzz/fuzz-$name" -max_total_time="$seconds" -timeout=10 -verbosity=0 \
        -print_funcs=0 -print_final_stats=1 -artifact_prefix="$build/$name-" \
        "$build/corpus/$name" "$build/seeds/$name" || status=1
done
exit $status
