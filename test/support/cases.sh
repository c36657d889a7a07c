# shellcheck shell=bash
# For suites that are shell scripts. A case is a function whose name begins with case_. It fails with its first command
# that does.

# run_cases [PATTERN]: each in a subshell, with an empty folder in $scratch
run_cases() {
    local name log status=0
    set +e
    for name in $(compgen -A function case_); do
        # shellcheck disable=SC2053
        [[ ${name#case_} == ${1:-*} ]] || continue
        scratch=$(mktemp -d) && log=$(mktemp) && chmod 755 "$scratch" || exit 2
        # Not in a condition, where the shell would ignore -e.
        (
            set -eE -o pipefail
            shopt -s inherit_errexit
            trap 'echo "at lines $LINENO ${BASH_LINENO[*]} of ${FUNCNAME[*]}" >&2' ERR
            "$name"
        ) >"$log" 2>&1
        # shellcheck disable=SC2181
        if (($? == 0)); then
            echo "PASS ${name#case_}"
        else
            sed 's/^/    /' "$log"
            echo "FAIL ${name#case_}"
            status=1
        fi
        rm -rf "$scratch" "$log"
    done
    return $status
}

# skip_case_on_this_machine NAME CAUSE: in CMocka's words, which test/run counts
skip_case_on_this_machine() { printf '[ RUN      ] %s\nSKIP machine: %s\n[  SKIPPED ] %s\n' "$1" "$2" "$1"; }

# expect_exit STATUS COMMAND...: leaves what it printed in $output and $errors
expect_exit() {
    local status=0
    output=$("${@:2}" 2>"$scratch/errors") || status=$?
    errors=$(<"$scratch/errors")
    ((status == $1)) || { printf '%s ended with %d, not %d:\n%s\n%s\n' "${*:2}" $status "$1" "$output" "$errors" && false; }
}

# expect_equal FOUND EXPECTED
expect_equal() { [[ $1 == "$2" ]] || { printf 'expected:\n%s\nfound:\n%s\n' "$2" "$1" && false; }; }

# expect_within TEXT PART
expect_within() { [[ $1 == *"$2"* ]] || { printf '"%s" is not in:\n%s\n' "$2" "$1" && false; }; }

# expect_without TEXT PART
expect_without() { [[ $1 != *"$2"* ]] || { printf '"%s" is in:\n%s\n' "$2" "$1" && false; }; }

# as_ordinary_user COMMAND...
as_ordinary_user() {
    # In a guest, the folder of the coverage counts is root's.
    [[ -z ${GCOV_PREFIX:-} ]] || local -x GCOV_PREFIX=/tmp/uncounted
    if ((EUID == 0)); then setpriv --reuid=65534 --regid=65534 --clear-groups "$@"; else "$@"; fi
}
