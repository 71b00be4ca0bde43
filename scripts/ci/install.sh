#!/usr/bin/env bash
# Builds lanes from the source around this script, into a folder that CI can cache.
# Usage: install.sh FOLDER   makes FOLDER/bin/lanes, unless it is from this source already
#        install.sh --key    prints a name for this source on this system
set -euo pipefail

root=$(cd "$(dirname "$0")/../.." && pwd)

# The system is a part of it, since the executable uses the system's C library.
key() (
    cd "$root"
    # shellcheck disable=SC1091 # it is the machine's
    . /etc/os-release
    digest=$(find meson.build meson_options.txt helpers scripts src -type f ! -name '*.pyc' -print0 |
        LC_ALL=C sort -z | xargs -0 sha256sum | sha256sum)
    echo "$ID-${VERSION_ID:-rolling}-$(uname -m)-${digest:0:20}"
)

# A job that restores the folder has installed no packages, and not every system has these
# libraries in static form. So they go beside the executable, but for those of glibc.
copy_libraries() {
    ldd "$1" | sed -nE '/^\s*lib(c|m|dl|rt|pthread)\.so/d; s/.* => (\/.*) \(0x.*/\1/p' |
        xargs -r -d '\n' cp -t "$2"
}

if [ $# != 1 ] || [ -z "$1" ]; then
    echo "Usage: $0 FOLDER, or $0 --key" >&2
    exit 2
fi
if [ "$(uname -s)" != Linux ]; then
    echo "lanes runs only on Linux. Keep \`dotnet test\` for the jobs on other systems." >&2
    exit 1
fi
wanted=$(key)
if [ "$1" = --key ]; then
    echo "$wanted"
    exit
fi

folder=$1
if [ -x "$folder/bin/lanes" ] && grep -qsxF "$wanted" "$folder/key"; then
    exit
fi

build=$(mktemp -d)
trap 'rm -rf "$build"' EXIT
sh "$root/scripts/setup.sh" dotnet build
# An RPATH, unlike a RUNPATH, also serves the libraries' own dependencies.
# shellcheck disable=SC2016 # the loader expands it
meson setup "$build" "$root" -Ddebug=false \
    -Dc_link_args='-Wl,--disable-new-dtags,-rpath,$ORIGIN/../lib'
ninja -C "$build" lanes
rm -f "$folder/key"
mkdir -p "$folder/bin" "$folder/lib"
copy_libraries "$build/lanes" "$folder/lib"
install "$build/lanes" "$folder/bin/lanes"
"$folder/bin/lanes" --version
echo "$wanted" >"$folder/key"
