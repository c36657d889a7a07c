# shellcheck shell=bash disable=SC2154
# Queues the suites that test/run lists, runs them side by side, and adds up their results. It reads $build and $logs.
#
# A suite reports in CMocka's words, or in lines that begin with PASS or FAIL. A line that begins with RETRY counts a
# case that was run again. Each skipped test needs a line that begins with SKIP: see test/support/skip.h.

host_jobs=() idle_jobs=() guest_jobs=() two_guest_jobs=()
boot_scripts=() boot_suites=() boot_drivers=() names=()
# What is left out when a failing suite's log is printed.
routine_lines='^(\[( RUN      |       OK |  PASSED  |  SKIPPED |==========)\]|PASS |SKIP (provider|sanitizer):| [0-9]+ SKIPPED TEST|[a-z_]+:$|$)'

# select_suite NAME: whether SUITES asks for it. If so, the total will expect its log.
select_suite() {
    # shellcheck disable=SC2053
    [[ $1 == ${SUITES:-*} ]] || return
    [[ " ${names[*]} " != *" $1 "* ]] || { echo "run: two suites are called $1" >&2 && exit 2; }
    names+=("$1")
}

# queue LIST NAME COMMAND...
queue() {
    local -n list=$1
    shift
    if select_suite "$1"; then list+=("run_suite ${*@Q}"); fi
}

# Each of these takes NAME COMMAND...
suite() { queue host_jobs "$@"; }
# For work that keeps a processor busy and has no deadline. It gets the time that the other suites leave.
idle_suite() { queue idle_jobs "$1" nice -n 15 "${@:2}"; }
# For a command that boots guests itself.
one_guest_suite() { queue guest_jobs "$@"; }
two_guest_suite() { queue two_guest_jobs "$@"; }

# boot [DRIVER]: begins a new guest, in which the steps and suites that follow run in order.
boot() { boot_scripts+=("export FULL=$(printf %q "${FULL:-}")") boot_suites+=('') boot_drivers+=("${1:-rxe}"); }

# guest_step COMMAND...: prepares the guest for the suites after it
guest_step() { boot_scripts[-1]+=$'\n'"${*@Q} || exit"; }

# guest_suite NAME COMMAND...
guest_suite() {
    local name=$1
    shift
    select_suite "$name" || return 0
    boot_suites[-1]+=" $name"
    boot_scripts[-1]+=$'\n'"echo '@begin $name'; ${*@Q}; printf '\n@end %d\n' \$?"
}

# tally NAME: sets passed, failed, skipped and retried from that suite's log
tally() {
    local log=$logs/$1.log
    passed=$(grep -acE '^(\[       OK \]|PASS) ' "$log")
    failed=$(grep -aE '^(\[  FAILED  \] [a-z_]|FAIL )' "$log" | sort -u | wc -l)
    skipped=$(grep -aE '^\[  SKIPPED \] [a-z_]' "$log" | sort -u | wc -l)
    retried=$(grep -ac '^RETRY ' "$log")
}

# unexpected_skips LOG: prints a failure for each skip with no stated cause, or with one that this run does not allow
unexpected_skips() {
    awk -v strict="${NO_MACHINE_SKIPS:-}" '
        /^\[ RUN      \]/ { running[$4] = 1; cause = "" }
        /^SKIP / { cause = $0 }
        /^\[  SKIPPED \] / && running[$4] {
            running[$4] = 0
            if (cause == "") print "FAIL " $4 ": skipped with no cause; see test/support/skip.h"
            else if (strict && cause ~ /^SKIP machine/) print "FAIL " $4 ": " cause
        }' "$1"
}

# judge NAME EXIT-STATUS SECONDS: adds to the log any failure that is no single test's, and prints the suite's line
judge() {
    local log=$logs/$1.log passed failed skipped retried why='' notes='' skips
    skips=$(unexpected_skips "$log")
    [[ -z $skips ]] || printf '\n%s\n' "$skips" >>"$log"
    tally "$1"
    if ((failed == 0 && $2 != 0)); then why="exit status $2"
    elif ((failed == 0 && passed == 0)); then why="no test passed"
    fi
    [[ -z $why ]] || printf '\nFAIL %s: %s\n' "$1" "$why" >>"$log"
    tally "$1"
    ((skipped == 0)) || notes+="  $skipped skipped"
    ((retried == 0)) || notes+="  $retried retried"
    {
        flock 9
        ((failed == 0)) || grep -avE "$routine_lines" "$log" | sed 's/^/    /'
        printf '%-34s %4d ok %4d failing %4ds%s\n' "$1" "$passed" "$failed" "$3" "$notes"
    } 9<"$logs"
}

# run_suite NAME COMMAND...
run_suite() {
    local began=$SECONDS
    "${@:2}" >"$logs/$1.log" 2>&1 </dev/null
    judge "$1" $? $((SECONDS - began))
}

# run_boot NUMBER: runs that guest, and divides its output among its suites' logs
run_boot() {
    local between name='' began line log
    between=$(mktemp) && log=$between
    while IFS= read -r line || [[ -n $line ]]; do
        case $line in
        '@begin '*) name=${line#* } began=$SECONDS log=$logs/${line#* }.log && : >"$log" ;;
        '@end '*) judge "$name" "${line#* }" $((SECONDS - began)) && name='' log=$between ;;
        *) printf '%s\n' "$line" >>"$log" ;;
        esac
    done < <(test/scripts/rdma-vm --driver "${boot_drivers[$1]}" --timeout 2400 --share "$build" "${boot_scripts[$1]}" 2>&1)
    wait $! && rm "$between" && return

    # The failure belongs to the suite that was running, and to those that never began; or else to the last.
    local status=$? unfinished=$name
    for name in ${boot_suites[$1]}; do [[ -e $logs/$name.log ]] || unfinished+=" $name"; done
    for name in ${unfinished:-$name}; do
        cat "$between" >>"$logs/$name.log"
        judge "$name" $status 0
    done
    rm "$between"
}

# run_jobs MOST-AT-ONCE JOB...
run_jobs() {
    local job running=0
    # The shell makes a background job ignore an interrupt, unless it has a trap.
    trap 'exit 130' INT
    for job in "${@:2}"; do
        if ((running == $1)); then wait -n; else running=$((running + 1)); fi
        { trap 'exit 130' INT && eval "$job"; } &
    done
    wait
}

print_total() {
    local name passed failed skipped retried all_passed=0 all_failed=0 all_skipped=0 all_retried=0 failing=()
    for name in "${names[@]}"; do
        [[ -e $logs/$name.log ]] || echo "FAIL $name: it never ran" >"$logs/$name.log"
        tally "$name"
        ((failed == 0)) || failing+=("$name")
        all_passed=$((all_passed + passed)) all_failed=$((all_failed + failed))
        all_skipped=$((all_skipped + skipped)) all_retried=$((all_retried + retried))
    done
    (cd "$logs" && grep -ah '^SKIP machine: ' "${names[@]/%/.log}") | sort -u |
        sed 's/^SKIP machine:/Some tests were skipped on this machine:/'
    ((all_failed == 0)) || echo "Failing, with logs in $logs: ${failing[*]}"
    echo "$all_skipped skipped, $all_retried retried, in $SECONDS s"
    echo "$all_passed passed, $all_failed failed"
    ((all_failed == 0))
}

# run_queued MOST-HOST-SUITES-AT-ONCE: at most two guests run beside those
run_queued() {
    local boots=() n
    ((${#names[@]} > 0)) || { echo "run: no suite matches ${SUITES:-}" >&2 && exit 2; }
    mkdir -p "$logs" && (cd "$logs" && rm -f "${names[@]/%/.log}") || exit 2
    for n in "${!boot_suites[@]}"; do [[ -z ${boot_suites[n]} ]] || boots+=("run_boot $n"); done
    run_jobs "$1" "${host_jobs[@]}" &
    run_jobs 1 "${idle_jobs[@]}" &
    { run_jobs 1 "${two_guest_jobs[@]}" && run_jobs 2 "${boots[@]}" "${guest_jobs[@]}"; } &
    wait
    print_total
}
