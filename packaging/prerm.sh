#!/bin/sh
set -eu

if [ "$1" = remove ] && [ -L /etc/apparmor.d/lanes ]; then
    apparmor_parser --remove /etc/apparmor.d/lanes 2>/dev/null || true
    rm /etc/apparmor.d/lanes
fi
