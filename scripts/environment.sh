# Sourced by the other scripts, after they have set $root.
# `prepare` does what `uv run` does before a command, also where uv is not installed. `prepare dev` adds the tests' tools.

uv_version=0.13.15

prepare() {
    stamp="$root/.venv/.${1:-run}.stamp"
    # An editable install holds the checkout's path and a copy of the mappings.
    wanted=$({ echo "$root"; cat "$root/pyproject.toml" "$root"/mappings/*.json "$root"/mappings/*/*.json; } | cksum)
    if [ -x "$root/.venv/bin/python" ] && [ -f "$stamp" ] && [ "$(cat "$stamp")" = "$wanted" ]; then
        return
    fi
    if [ -d "$root/.venv" ]; then
        echo "Bringing pictag's libraries in .venv up to date." >&2
    else
        echo "Installing pictag's libraries into .venv (a download of about 400 MB)." >&2
    fi
    (install_libraries ${1:+--group "$1"}) >&2 || exit 1
    printf %s "$wanted" >"$stamp"
}

install_libraries() {
    find_uv
    # .python-versions leaves out 3.14, for which macOS 13 and Intel Macs have no onnxruntime.
    [ "$(uname -s)" = Darwin ] || export UV_PYTHON="${UV_PYTHON:->=3.11,<3.15}"
    # uv leaves compiling to the first import. Where Python may not keep the result, every command would pay for it.
    [ -z "${PYTHONDONTWRITEBYTECODE:-}" ] || export UV_COMPILE_BYTECODE=1
    if ! UV_PROJECT_ENVIRONMENT="$root/.venv" "$uv" sync --project "$root" --quiet --inexact "$@"; then
        "$uv" python find --project "$root" >/dev/null 2>&1 ||
            fail "pictag needs Python 3.11, 3.12 or 3.13. None is on the PATH, and uv could not fetch one."
        fail "the libraries could not be installed; the cause is above." \
            "They exist for Linux with glibc 2.28 or later (x86-64, arm64), macOS 13 or later, and Windows (x86-64)."
    fi
}

# Sets $uv: the version that the project is tested with, or the user's own where there is no pip to fetch that.
find_uv() {
    uv="$root/.uv/$uv_version/bin/uv"
    for python in python3 python python3.13 python3.12 python3.11 python3.14 ""; do
        [ -z "$python" ] || ! "$python" -m pip --version >/dev/null 2>&1 || break
    done
    [ -z "$python" ] || follow_pip
    if [ -x "$uv" ]; then
        return
    elif [ -n "$python" ] && fetch_uv "$python"; then
        return
    elif command -v uv >/dev/null; then
        uv=uv
    elif [ -z "$python" ] && python3 -m venv "$root/.uv/pip" >/dev/null 2>&1; then
        # Debian's python3-venv brings a pip for virtual environments only.
        python="$root/.uv/pip/bin/python"
        follow_pip
        fetch_uv "$python" || fail "pip could not fetch uv; the cause is above."
    else
        fail "pictag installs itself with uv, which pip could not fetch." \
            "Install uv (https://docs.astral.sh/uv/) or Python with pip, and check the network."
    fi
}

fetch_uv() {
    draft=$(mkdir -p "$root/.uv" && mktemp -d "$root/.uv/draft.XXXXXX") || return
    # pip lacks the module that it needs for a SOCKS proxy, and cannot fetch it through one.
    case "${https_proxy:-${HTTPS_PROXY:-${all_proxy:-${ALL_PROXY:-}}}}" in
    socks*) "$1" -c 'import socks' 2>/dev/null || fetch_socks "$1" "$draft/socks" ;;
    esac
    # Moved in one step, so that a second command that starts meanwhile never runs half a program.
    PYTHONPATH="$draft/socks" PIP_ROOT_USER_ACTION=ignore PIP_REQUIRE_VIRTUALENV=0 "$1" -m pip install --quiet \
        --disable-pip-version-check --no-cache-dir --no-user --only-binary :all: --target "$draft" "uv==$uv_version" &&
        mkdir -p "${uv%/*}" && mv -f "$draft/bin/uv" "$uv"
    rm -rf "$draft"
    [ -x "$uv" ]
}

fetch_socks() {
    index=${UV_DEFAULT_INDEX:-$("$1" -c 'from pip._internal.models.index import PyPI; print(PyPI.simple_url)')}
    page="${index%/}/pysocks/"
    link=$(curl -fsSL "$page" | sed -n 's/.*href="\([^"#]*PySocks-1\.7\.1-py3-none-any\.whl\).*/\1/p')
    curl -fsSL -o "$2.whl" "$("$1" -c 'import sys, urllib.parse as u; print(u.urljoin(*sys.argv[1:]))' "$page" "$link")" &&
        "$1" -c 'import hashlib, sys; sys.exit(hashlib.sha256(open(sys.argv[1], "rb").read()).hexdigest() != sys.argv[2])' \
            "$2.whl" 2725bd0a9925919b9b51739eea5f9e2bae91e83288108a9ad338b2e3a4435ee5 &&
        "$1" -m zipfile --extract "$2.whl" "$2"
}

# uv does not read pip's settings, which may name the only mirror within reach. Its own variables come first.
follow_pip() {
    settings=$("$python" -m pip config list 2>/dev/null) || return 0
    [ -n "${UV_INDEX_URL:-}" ] || from_pip index-url UV_DEFAULT_INDEX
    from_pip extra-index-url UV_EXTRA_INDEX_URL
    from_pip trusted-host UV_INSECURE_HOST
    from_pip cert SSL_CERT_FILE
    from_pip proxy ALL_PROXY
}

from_pip() {
    for section in :env: install global; do
        value=$(printf '%s\n' "$settings" | sed -n "s/^$section\.$1='\(.*\)'\$/\1/p" | sed 's/^\\n//; s/\\n/ /g')
        if [ -n "$value" ] && [ -z "$(printenv "$2")" ]; then
            export "$2=$value"
        fi
    done
}

fail() {
    echo "Error: $*" >&2
    exit 1
}
