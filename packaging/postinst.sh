#!/bin/sh
set -eu

# An older AppArmor cannot parse the profile, and does not need it.
if [ "$1" = configure ] && [ -e /etc/apparmor.d/abi/4.0 ]; then
    ln -sf /usr/share/lanes/apparmor /etc/apparmor.d/lanes
    if aa-enabled --quiet 2>/dev/null; then
        apparmor_parser --replace /etc/apparmor.d/lanes ||
            echo "lanes: its AppArmor profile is not loaded; see \`lanes doctor\`" >&2
    fi
fi
