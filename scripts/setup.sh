#!/bin/sh
# Installs the Debian packages that the named jobs need and this machine lacks.
# Usage: scripts/setup.sh [build] [dotnet] [services] [test] [lint] [bench] [fuzz]
set -eu

missing=

# need PACKAGE PROBE...: asks for the thing itself, so that any way of installing it will do.
need() {
    package=$1
    shift
    "$@" >/dev/null 2>&1 || missing="$missing $package"
}

has_module() {
    "${PYTHON:-/usr/bin/python3}" -c "import importlib.util as u; assert u.find_spec('$1')"
}

has_postgres() {
    command -v initdb || ls /usr/lib/postgresql/*/bin/initdb
}

has_mariadb() {
    command -v mariadbd || test -x /usr/sbin/mariadbd
}

has_libfuzzer() {
    ls "$(clang -print-runtime-dir)"/libclang_rt.fuzzer*
}

# Debian has no package of the SDK. It compiles the startup hook, the example and the fixtures.
require_dotnet() {
    dotnet --list-sdks 2>/dev/null | grep -q '^[1-9][0-9]\.' && return
    echo "The .NET SDK, version 10 or later, is not on PATH. To install it, follow" >&2
    echo "https://learn.microsoft.com/dotnet/core/install/linux" >&2
    exit 1
}

for job; do
    case $job in
    build)
        need build-essential command -v "${CC:-cc}"
        need meson command -v meson
        need ninja-build command -v ninja
        need pkg-config command -v pkg-config
        need libglib2.0-dev pkg-config --exists glib-2.0
        need libjansson-dev pkg-config --exists jansson
        need libexpat1-dev pkg-config --exists expat
        need libsqlite3-dev pkg-config --exists sqlite3
        need libinih-dev pkg-config --exists inih
        need libxxhash-dev pkg-config --exists libxxhash
        need libargon2-dev pkg-config --exists libargon2
        need libhiredis-dev pkg-config --exists hiredis
        need libpng-dev pkg-config --exists libpng
        ;;
    dotnet)
        require_dotnet
        ;;
    test)
        need python3-pytest has_module pytest
        need python3-pytest-xdist has_module xdist
        need python3-yaml has_module yaml
        need iproute2 test -x /sbin/ip
        need x11-utils command -v xdpyinfo
        need chromium command -v chromium
        need chromium-driver command -v chromedriver
        need python3-selenium has_module selenium
        # These have the programs of mariadb-server, and start no server on the machine.
        need mariadb-server-core has_mariadb
        need mariadb-client-core command -v mariadb
        ;;
    services)
        need xvfb command -v Xvfb
        need openbox command -v openbox
        need xdotool command -v xdotool
        need xclip command -v xclip
        need python3-tk has_module _tkinter
        need postgresql has_postgres
        need redis-server command -v redis-server
        ;;
    lint)
        need clang-format command -v clang-format
        need clang-tidy command -v clang-tidy
        need shellcheck command -v shellcheck
        need lua-check command -v luacheck
        need python3-flake8 has_module flake8
        need python3-mypy has_module mypy
        need npm command -v npm
        ;;
    bench)
        need cmake command -v ctest
        ;;
    fuzz)
        need clang command -v clang
        need libclang-rt-dev has_libfuzzer
        ;;
    *)
        echo "$0: unknown job: $job" >&2
        exit 2
        ;;
    esac
done

[ -n "$missing" ] || exit 0

if ! command -v apt-get >/dev/null; then
    echo "Install what your system has for these Debian packages, then try again:$missing" >&2
    exit 1
fi

sudo=
if [ "$(id -u)" != 0 ]; then
    if ! command -v sudo >/dev/null; then
        echo "Run this as root, then try again: apt-get install$missing" >&2
        exit 1
    fi
    sudo=sudo
fi

echo "Installing:$missing"
# One unreachable source fails the update, though the others may hold all that is needed.
$sudo apt-get update -qq || true
# shellcheck disable=SC2086 # one word a package
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $missing
