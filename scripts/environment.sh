# Sourced by the other scripts, after they have set $root. `prepare LOCK` makes .venv when it is missing or stale.

prepare() {
    stamp="$root/.venv/.$1.stamp"
    # An editable install holds the checkout's path and a copy of the mappings.
    wanted=$({ echo "$root"; cat "$root/$1" "$root/pyproject.toml" "$root"/mappings/*.json "$root"/mappings/*/*.json; } | cksum)
    if [ -x "$root/.venv/bin/python" ] && [ -f "$stamp" ] && [ "$(cat "$stamp")" = "$wanted" ]; then
        return
    fi
    for python in python3 python3.13 python3.12 python3.11 python3.14 python; do
        if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            "$python" "$root/scripts/install.py" "$1" "$stamp" "$wanted" >&2
            return
        fi
    done
    echo "Error: pictag needs Python 3.11 or later, and none is on the PATH. Install it and try again." >&2
    exit 1
}
