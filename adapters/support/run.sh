# What each package's `run` shares. The caller defines `set_up` and `confirm`, and calls `main`.
#
#     run [FILTER] [FLAG...]    the suite, with `replay run`'s flags
#     run explore [FLAG...]     generated scripts
#     run install               only sets the package up
#     run confirm [NAME]        each finding, with the package's own calls
#
# REPLAY names a built `replay` binary; without it, Cargo builds one.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
root=$here/../..
# Several of these stores read or rewrite the whole history at each append.
skipped=(--skip over_10000_events)

set_up_python() {
    # Each backend starts its own Python, so the package is compiled once, here.
    unset PYTHONDONTWRITEBYTECODE
    if ! cmp -s "$here/requirements.txt" "$here/.venv/requirements.txt"; then
        python3 -m venv --clear "$here/.venv"
        "$here/.venv/bin/pip" install --quiet --no-deps --no-compile -r "$here/requirements.txt"
        python_here -c "import sys; sys.path.insert(0, sys.argv[1]); import adapter" "$here"
        cp "$here/requirements.txt" "$here/.venv/"
    fi
}

python_here() {
    PYTHONPATH=$root/adapters/python/src:$root/adapters/support "$here/.venv/bin/python" "$@"
}

main() {
    set_up
    [[ ${1-} != install ]] || return 0
    if [[ -z ${REPLAY_POSTGRES_URL-} || -z ${REPLAY_REDIS_URL-} ]]; then
        exec "$root/tests/with-servers" "$0" "$@"
    fi
    local replay=(cargo run --quiet --manifest-path "$root/Cargo.toml" --package replay-cli --)
    [[ -z ${REPLAY-} ]] || replay=("$REPLAY")
    case ${1-} in
    confirm) confirm "${@:2}" ;;
    explore) exec "${replay[@]}" explore --config "$here/replay.toml" "${@:2}" ;;
    *) exec "${replay[@]}" run --config "$here/replay.toml" "${skipped[@]}" "$@" ;;
    esac
}
