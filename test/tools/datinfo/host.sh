# shellcheck shell=bash disable=SC2154
# The machine that these cases see has no dat.conf, no RDMA device and two interfaces.

mount -t tmpfs none /run
mkdir /run/etc
mount --rbind /etc /run/etc
mount -t tmpfs none /etc
find /run/etc -mindepth 1 -maxdepth 1 ! -name dat.conf ! -name rdma -exec ln -s -t /etc {} +
sysconfdir=$(head -n 1 "$build/folders")
[[ $sysconfdir == /etc || ! -d $sysconfdir ]] || mount -t tmpfs none "$sysconfdir"
mount -t tmpfs none /sys/class
ip link set lo up
ip link add eth0 type veth peer name eth1
ip address add 192.0.2.1/24 dev eth0
ip link set eth0 up

# put FILE TEXT: until the case ends
put() {
    trap 'rm -rf /sys/class/* /etc/dat.conf /etc/rdma' EXIT
    mkdir -p "${1%/*}"
    echo "$2" >"$1"
}

# fake_port DEVICE PORT infiniband|roce|iwarp|efa STATE [INTERFACE]
fake_port() {
    local device=/sys/class/infiniband/$1
    local -A types=([infiniband]='1: CA' [roce]='1: CA' [iwarp]='4: RNIC' [efa]='7: unspecified')
    put "$device/node_type" "${types[$3]}"
    put "$device/ports/$2/link_layer" "$([[ $3 == infiniband ]] && echo InfiniBand || echo Ethernet)"
    put "$device/ports/$2/state" "0: $4"
    if [[ $# == 5 && $3 == roce ]]; then
        put "$device/ports/$2/gid_attrs/ndevs/6" "$5"
    elif [[ $# == 5 ]]; then
        put "$device/device/net/$5/dev_port" $(($2 - 1))
    fi
}

# Which file is read

case_with_no_file_and_no_device_soft_is_offered() {
    expect_exit 0 try_each
    expect_equal "$output$errors" 'soft opens'
    expect_exit 0 datinfo
    expect_within "$output" 'dat.conf:      none'
    expect_equal "$(tail -n 2 <<<"$output" | tr -s ' ')" 'NAME PROVIDER DEVICE PORT LINK STATE ADDRESS STATUS
soft soft lo - shm,tcp ACTIVE 127.0.0.1 ok'
}

case_the_red_hat_file_is_used_unless_there_is_an_earlier_one() {
    put /etc/rdma/dat.conf "$(line red-hat soft 'lo 0')"
    expect_equal "$(try_each)" 'red-hat opens'
    expect_within "$(datinfo)" 'dat.conf:      /etc/rdma/dat.conf'
    put /etc/dat.conf "$(line debian soft 'lo 0')"
    expect_equal "$(try_each)" 'debian opens'
    configure "$(line override soft 'lo 0')"
    expect_equal "$(try_each)" 'override opens'
    expect_within "$(datinfo)" "$DAT_OVERRIDE (from DAT_OVERRIDE)"
}

case_a_file_gets_no_other_fabric_unasked() {
    put /etc/dat.conf "$(line ofa-v2-ib0 cma 'ib0 0')"
    expect_equal "$(try_each 2>&1)" 'ofa-v2-ib0 fails'
    expect_exit 1 datinfo
    expect_within "$output" 'No entry is usable'
}

case_an_empty_file_offers_nothing_and_datinfo_says_why() {
    put /etc/dat.conf ''
    : >/etc/dat.conf
    expect_equal "$(try_each 2>&1)" ''
    expect_exit 1 datinfo
    expect_within "$errors" '/etc/dat.conf: it has no entries'
}

case_an_unreadable_override_is_an_error() {
    DAT_OVERRIDE=$scratch/absent expect_exit 1 datinfo
    expect_equal "$errors" "$scratch/absent: cannot read it: No such file or directory"
    DAT_OVERRIDE=/dev/zero expect_exit 1 datinfo
    expect_within "$errors" 'larger than 16 MiB'
}

case_debians_entries_fail_in_silence_and_each_has_a_cause() {
    put /etc/dat.conf "$(</run/etc/dat.conf)"
    local count
    count=$(grep -c '^[^#[:space:]]' /etc/dat.conf)
    expect_exit 0 try_each
    expect_equal "$(grep -c ' fails$' <<<"$output") $errors" "$count "
    expect_exit 1 datinfo --json
    expect_equal "$(field '[.entries[] | select(.cause and .remedy)] | length')" "$count"
    expect_equal "$(field '[.entries[].status] | unique | join(" ")')" 'library-missing no-device'
}

case_each_active_port_gets_its_customary_names() {
    fake_port mlx5_10 1 infiniband ACTIVE
    fake_port mlx5_2 1 infiniband DOWN ib0
    fake_port mlx5_2 2 infiniband ACTIVE ib1
    fake_port roce0 1 roce ACTIVE eth0
    fake_port siw0 1 iwarp ACTIVE eth1
    fake_port efa0 1 efa ACTIVE
    expect_exit 0 datinfo --json
    expect_equal "$(field '.entries[] | "\(.name) \(.provider) \(.parameters)"')" 'ofa-v2-mlx5_2-2s scm mlx5_2 2
ofa-v2-mlx5_2-2u ucm mlx5_2 2
ofa-v2-ib1 cma ib1 0
ofa-v2-mlx5_10-1s scm mlx5_10 1
ofa-v2-mlx5_10-1u ucm mlx5_10 1
ofa-v2-roce0-1s scm roce0 1
ofa-v2-roce0-1u ucm roce0 1
ofa-v2-cma-roe-eth0 cma eth0 0
ofa-v2-iwarp cma eth1 0
soft soft lo 0'
    # None of them opens, so the registry lists none.
    expect_equal "$(try_each)" 'soft opens'
    expect_equal "$(DAT_DBG_TYPE=4 try_each 2>&1 | grep -c 'ofa-v2-ib1: not listed')" 1
}

case_the_attributes_name_the_additions() {
    expect_exit 0 datinfo soft
    expect_equal "$(awk '/DATX_/ { print $1, $2 }' <<<"$output")" \
        "$(printf 'DATX_%s TRUE\n' MEMORY TAGS NAMES LAYOUTS FOLDED_KEYS SCALABLE STX)"
}

# Causes

case_a_line_that_programs_cannot_ask_for_is_named() {
    local good
    good=$(line it soft 'lo 0')
    expect_cause "${good/u2.0/u1.2}" api-version 'dat_ia_open asks for u2.0, not u1.2; keep the line for programs'
    expect_cause "${good/nonthreadsafe/threadsafe}" thread-safety 'dat_ia_open asks for nonthreadsafe'
    expect_cause "${good/default/nondefault}" not-offered 'a nondefault line is not offered; write default'
    expect_cause "${good/u2.0/k2.0}" not-offered 'the line is for the kernel'
    expect_cause "${good/it/other}" unknown-name 'no entry has this name'
}

case_a_missing_or_wrong_library_is_named() {
    expect_cause "$(line it libabsent.so.2 'mlx4_0 1')" library-missing 'libabsent.so.2 is not installed; install'
    expect_cause "$(line it libc.so.6 '')" library-unusable 'cannot load libc.so.6: it is not a DAT provider'
    expect_cause "$(line it "$PWD/LICENSE" '')" library-unusable "cannot load $PWD/LICENSE: "
}

case_an_entry_may_forward_to_another() {
    configure "$(line it libdaplotrace.so.2 target)" "$(line target soft 'lo 0')"
    expect_exit 0 datinfo --json it
    expect_equal "$(field .status)" ok
}

case_a_hidden_line_is_named() {
    configure "$(line it libabsent.so '')" "$(line it soft 'lo 0')" "$(line it soft 'eth0 0')"
    expect_exit 0 datinfo --json
    expect_equal "$(field '[.entries[].status] | join(" ")')" 'library-missing ok duplicate'
    expect_within "$(field '.entries[2].cause')" 'line 2 has this name'
    expect_exit 0 datinfo --json it
    expect_equal "$(field .line)" 2
}

case_an_absent_device_or_port_is_named_with_those_present() {
    expect_cause "$(line it scm 'mlx5_0 1')" no-device 'this machine has no RDMA device'
    fake_port mlx5_2 1 infiniband ACTIVE
    fake_port mlx5_2 2 infiniband ACTIVE
    fake_port qib0 1 infiniband ACTIVE
    expect_cause "$(line it ucm 'mlx5_0 1')" no-device 'no device "mlx5_0"; write one of these in field 7: mlx5_2, qib0'
    expect_cause "$(line it scm 'mlx5_2 3')" no-port 'no such port in "mlx5_2 3"; write one of these in field 7: 1, 2'
    expect_cause "$(line it cma 'ib0 0')" no-interface '"ib0" is no interface, address or name of this host; no RDMA port'
}

case_an_infiniband_port_that_is_not_active_is_named() {
    fake_port mlx5_0 1 infiniband INIT
    fake_port mlx5_0 2 infiniband DOWN
    expect_cause "$(line it ucm mlx5_0)" port-down 'port 1 of mlx5_0 is INIT; start a subnet manager'
    expect_cause "$(line it scm 'mlx5_0 2')" port-down 'port 2 of mlx5_0 is DOWN; check the cable'
}

case_a_fabric_that_the_provider_cannot_use_is_named() {
    fake_port siw0 1 iwarp ACTIVE eth0
    fake_port efa0 1 efa ACTIVE
    expect_cause "$(line it scm 'siw0 1')" wrong-fabric 'siw0 is an iWARP device; use libdaplofa.so.2'
    expect_cause "$(line it ucm 'efa0 1')" wrong-fabric 'efa0 has no reliable connections; use soft'
}

case_a_device_without_a_file_is_named() {
    fake_port mlx5_0 1 infiniband ACTIVE
    expect_cause "$(line it scm 'mlx5_0 1')" no-device-file 'the device file is missing; load ib_uverbs'
}

case_an_interface_that_soft_cannot_use_is_named() {
    expect_cause "$(line it soft 'eth7 0')" no-interface '"eth7" is no interface, address or name of this host; write one'
    expect_within "$(field .remedy)" eth0
    expect_cause "$(line it soft 'eth1 0')" port-down 'eth1 is down; run ip link set eth1 up'
}

case_each_entry_gets_a_cause_that_the_provider_prints_only_once() {
    configure "$(line a soft 'lo 0')" "$(line b soft 'lo 0')"
    # The cause does not come by way of standard error, nor depend on what is logged.
    DAPL_DBG_TYPE=0 expect_exit 1 prlimit --nofile=7 datinfo --json
    expect_equal "$(field '[.entries[].cause | select(contains("the limit on open files is 7"))] | length')" 2
    expect_exit 1 prlimit --nofile=7 datinfo
    expect_equal "$(grep -c 'ulimit -n' <<<"$output") $errors" '2 '
}

# Variables

case_variables_that_nothing_reads_are_listed() {
    export DAPL_UCM_TIMER=5 DAT_CONFIG=x DAPL_WR_MAX=4k DAT_DISCOVER=1 DATA_FOLDER=x
    expect_exit 0 datinfo --json
    expect_equal "$(field '.unread_variables | sort | join(" ")')" 'DAPL_UCM_TIMER DAT_CONFIG'
    expect_exit 0 datinfo soft
    expect_within "$output" 'DAT_CONFIG is set, but Dapple has no such variable'
}

case_a_registry_variable_that_is_no_number_is_named_and_ignored() {
    configure wrong
    DAT_DISCOVER=no DAT_DBG_TYPE=all expect_exit 0 try_each
    expect_equal "$output" ''
    expect_equal "$errors" "libdat2: DAT_DBG_TYPE=all is not a number; using 1
libdat2: $DAT_OVERRIDE:1: line skipped: it has only 1 of the 8 fields; a whole entry must be on one line
libdat2: DAT_DISCOVER=no is not a number; using 0"
}

# The commands

case_a_name_gives_attributes_and_settings() {
    DAPL_SOFT_TIMEOUT_MS=0x10 expect_exit 0 datinfo --json soft
    expect_equal "$(field '.library, .adapter_attributes.adapter_name, .provider_attributes.max_private_data_size')" \
        "$build/lib/libdaplosoft.so.2"$'\nsoft\n256'
    expect_equal "$(field '.settings | (.DAPL_SOFT_TIMEOUT_MS, .DAPL_MAX_INLINE, .DAPL_SOFT_CROSS_MEMORY) | "\(.value) \(.is_set)"')" \
        $'16 true\n64 false\nnull false'
    expect_without "$output" DAPL_ACK_RETRY
    expect_exit 0 datinfo soft
    expect_within "$(tr -s ' ' <<<"$output")" 'DAPL_SOFT_TIMEOUT_MS 30000 default'
}

case_the_suggested_line_moves_an_old_name_to_soft() {
    configure "$(line ofa-v2-ib0 cma 'ib0 0')"
    expect_exit 1 datinfo ofa-v2-ib0
    configure "$(tail -n 1 <<<"$output")"
    expect_equal "$(try_each)" 'ofa-v2-ib0 opens'
    expect_exit 1 datinfo --json soft-eth0
    expect_equal "$(field .suggested_line)" "$(line soft-eth0 soft 'eth0 0')"
}

case_the_suggested_line_reaches_the_network_and_follows_a_name_in_another_case() {
    configure "$(line Near soft 'lo 0')"
    expect_exit 1 datinfo --json ofa-v2-ib0
    expect_equal "$(field .suggested_line)" "$(line ofa-v2-ib0 soft 'eth0 0')"
    expect_exit 1 datinfo --json NEAR
    expect_equal "$(field .suggested_line)" "$(line NEAR soft 'lo 0')"
    expect_within "$(field .remedy)" 'ask for Near'
}

case_a_generated_file_is_clean_and_each_entry_opens() {
    ip address replace 192.0.2.2/24 dev eth0
    fake_port mlx5_0 1 infiniband ACTIVE
    expect_exit 0 datinfo --generate
    expect_within "$output" $'# Not usable: the device file is missing'
    configure "$output"
    expect_equal "$(try_each 2>&1)" 'soft-eth0 opens'
    expect_equal "$(try_each soft 2>&1)" 'soft opens'
    expect_exit 0 datinfo --check
    expect_equal "$errors" ''
}

case_a_query_tells_the_link_and_the_example_chooses_by_it() {
    local link='.provider_attributes | "\(.DAT_LINK_LAYER) \(.DAT_LINK_SPEED) \(.DAT_REACHES_OTHER_HOSTS)"'
    ip link add fast0 type veth peer name fast1
    trap 'ip link delete fast0' EXIT
    ip address add 198.51.100.1/24 dev fast0
    ip address replace 192.0.2.2/24 dev eth0
    for n in 0 1; do ip link set fast$n up; done
    configure "$(line absent cma 'ib0 0')" "$(line near soft lo)" "$(line fast soft fast0)" "$(line alike soft eth0)"
    expect_exit 0 datinfo --json near
    expect_equal "$(field "$link")" 'TCP 0 FALSE'
    expect_exit 0 datinfo --json fast
    expect_equal "$(field "$link")" 'TCP 10000 TRUE'
    DAPL_SOFT_PATH=shm expect_exit 0 datinfo --json fast
    expect_equal "$(field "$link")" 'TCP 10000 FALSE'
    expect_exit 0 "$build/bin/example-choose"
    expect_equal "$output" $'chose fast\nreceived "hello, myself"'
}

case_check_gives_file_and_line() {
    configure "$(line a cma 'ib0 0')" 'b u2.0 nonthreadsafe default libdaplofa.so.2 dapl.2.0 "ib0' '0" ""' \
        "$(line c libabsent.so '')" "$(line a cma 'ib1 0')"
    expect_exit 1 datinfo --check
    expect_equal "$output" "$DAT_OVERRIDE: entries 3, errors 3, warnings 1"
    expect_within "$errors" "$DAT_OVERRIDE:2: line skipped: the quote that opens field 7 is not closed"
    expect_within "$errors" "$DAT_OVERRIDE:4: c: libabsent.so is not installed"
    expect_within "$errors" "$DAT_OVERRIDE:5: warning: a: line 1 has this name"
    expect_exit 1 datinfo --check --json
    expect_equal "$(field '[.problems[].line] | join(" ")')" '2 3 4 5'
}

case_check_passes_debians_file() {
    expect_exit 0 datinfo --check /run/etc/dat.conf
    expect_equal "$errors" ''
}

case_check_fails_a_name_with_an_en_dash() {
    configure "$(line $'ofa\xe2\x80\x93v2' soft 'lo 0')"
    expect_exit 1 datinfo --check
    expect_within "$errors" 'typographic dash'
}

case_check_passes_our_file_whatever_the_devices() {
    expect_exit 0 datinfo --check dat.conf
    expect_equal "$errors" ''
    expect_exit 1 datinfo --check
    expect_within "$errors" 'there is no dat.conf to check'
}

case_odd_bytes_make_valid_json() {
    configure "$(line '"a \"b\" \\"' soft 'lo 0')" "$(line $'caf\xe9\x01' soft 'lo 0')" "$(line $'th\xc3\xa9' soft 'lo 0')"
    expect_exit 0 datinfo --json
    expect_equal "$(field '.entries[] | "\(.name) \(.status)"')" $'a "b" \\ ok\ncaf\xc3\xa9\x01 ok\nth\xc3\xa9 ok'
}

case_ten_thousand_entries_are_all_judged() {
    configure "$(seq -f "$(line n%g scm 'mlx5_0 1')" 10000)"
    expect_exit 1 datinfo
    expect_equal "$(grep -c 'no RDMA device' <<<"$output")" 10000
}

case_wrong_arguments_get_the_usage() {
    local arguments
    for arguments in --bogus 'a b' '--generate --json' '--generate soft'; do
        # shellcheck disable=SC2086
        expect_exit 2 datinfo $arguments
        expect_within "$errors" usage:
    done
    expect_exit 0 datinfo --help
    expect_within "$output" usage:
    expect_exit 1 sh -c 'datinfo >/dev/full'
    expect_within "$errors" 'cannot write'
}
