# shellcheck shell=bash disable=SC2154
# rxe0 works. rxe1's interface has no address, rxe2's is down, and eth3 has no RDMA.

mv /etc/dat.conf /run/debian.conf
rm -rf /etc/rdma "$(head -n 1 "$build/folders")/dat.conf"
for n in 1 2 3; do
    ip link add eth$n type dummy
    ip link set eth$n addrgenmode none
done
ip link set eth1 up
ip link set eth3 up
ip address add 198.51.100.3/24 dev eth3
for n in 1 2; do rdma link add rxe$n type rxe netdev eth$n; done
# For the ordinary user. What a guest changes is thrown away.
chmod 666 /dev/infiniband/*
folder=$build
while [[ -n $folder ]]; do chmod o+x "$folder" && folder=${folder%/*}; done

case_a_row_tells_where_the_adapter_is() {
    configure "$(line a cma 'eth0 0 ')" "$(line b cma 192.0.2.1)" "$(line c scm rxe0)" "$(line d ucm 'rxe0 1')"
    expect_exit 0 as_ordinary_user datinfo
    expect_equal "$(tail -n 4 <<<"$output" | tr -s ' ')$errors" 'a cma rxe0 1 RoCE ACTIVE 192.0.2.1 ok
b cma rxe0 1 RoCE ACTIVE 192.0.2.1 ok
c scm rxe0 1 RoCE ACTIVE 192.0.2.1 ok
d ucm rxe0 1 RoCE ACTIVE per-open ok'
}

case_the_old_providers_are_judged_too() {
    local old
    old=$(dirname /usr/lib/*/libdaplofa.so.2)
    configure "$(line a "$old/libdaplofa.so.2" 'eth0 0')" "$(line b "$old/libdaploscm.so.2" 'rxe0 1')" \
        "$(line c "$old/libdaploscm.so.2" 'mlx4_0 1')"
    expect_exit 0 datinfo --json
    expect_equal "$(field '.entries[] | .status')" $'ok\nok\nno-device'
    expect_exit 0 datinfo --json b
    expect_equal "$(field .provider_attributes.DAT_IB_PROVIDER_NAME)" SCM
}

case_a_name_gives_the_settings_in_force() {
    DAPL_ACK_RETRY=10 expect_exit 0 datinfo --json ofa-v2-rxe0-1s
    expect_equal "$(field '.adapter_attributes.adapter_name, .settings.DAPL_ACK_RETRY.value')" $'rxe0\n7'
    expect_without "$output" DAPL_UCM_
}

case_with_no_file_the_ports_that_work_are_listed_without_soft() {
    expect_equal "$(try_each 2>&1 | grep -v rxe1-)" 'ofa-v2-rxe0-1s opens
ofa-v2-rxe0-1u opens
ofa-v2-cma-roe-eth0 opens'
    expect_equal "$(try_each soft)" 'soft opens'
    expect_without "$(try_each)" fails
}

case_a_device_without_queue_pairs_does_not_stand_ahead_of_soft() {
    local without=(env "LD_PRELOAD=$build/test/no_queue_pairs.so")
    expect_equal "$("${without[@]}" try_each)" 'soft opens'
    expect_cause "$(line it scm 'rxe0 1')" no-endpoint 'the device cannot make the queues needed' "${without[@]}"
    expect_cause "$(line it ucm 'rxe0 1')" no-endpoint 'the device cannot make the queues needed' "${without[@]}"
}

case_debians_entries_fail_in_silence_beside_other_devices() {
    DAT_OVERRIDE=/run/debian.conf expect_exit 0 try_each
    expect_within "$output" 'ofa-v2-cma-roe-eth2 fails'
    expect_equal "$(grep -v ' fails$' <<<"$output")$errors" ''
}

case_discovery_puts_the_machines_ports_ahead_of_debians_entries() {
    DAT_OVERRIDE=/run/debian.conf expect_exit 1 datinfo
    expect_within "$output" DAT_DISCOVER=1
    export DAT_OVERRIDE=/run/debian.conf DAT_DISCOVER=1
    expect_equal "$(try_each | head -n 1)" 'ofa-v2-rxe0-1s opens'
    expect_exit 0 datinfo
    # A port's name outranks the file's, and is listed once.
    configure "$(line ofa-v2-rxe0-1u ucm 'mlx5_0 1')"
    expect_equal "$(try_each ofa-v2-rxe0-1u)" 'ofa-v2-rxe0-1u opens'
    expect_equal "$(try_each | grep rxe0-1u)" 'ofa-v2-rxe0-1u opens'
}

case_the_example_chooses_an_rdma_port() {
    configure "$(line far soft eth0)" "$(line down scm rxe2)" "$(line best ucm rxe0)" "$(line alike cma eth0)"
    expect_exit 0 "$build/bin/example-choose"
    expect_equal "$output" $'chose best\nreceived "hello, myself"'
}

case_with_no_file_a_port_that_comes_late_is_found() {
    trap 'rdma link delete late0' EXIT
    expect_equal "$(try_each ofa-v2-late0-1s '!rdma link add late0 type rxe netdev eth3 && sleep 1' ofa-v2-late0-1s)" \
        $'ofa-v2-late0-1s fails\nofa-v2-late0-1s opens'
}

case_a_generated_file_opens() {
    configure "$(datinfo --generate)"
    expect_exit 0 try_each
    expect_within "$output" 'ofa-v2-cma-roe-eth0 opens'
    expect_without "$output" fails
}

case_a_renamed_device_gets_the_line_that_serves_its_old_name() {
    configure "$(line ofa-v2-mlx5_0-1u ucm 'mlx5_0 1')"
    expect_exit 1 datinfo ofa-v2-mlx5_0-1u
    expect_within "$output" 'rxe0, rxe1, rxe2'
    expect_within "$output" "$(line ofa-v2-mlx5_0-1u ucm 'rxe0 1')"
    unset DAT_OVERRIDE
    expect_exit 1 datinfo OFA-V2-MLX5_0-1U
    expect_within "$output" "$(line OFA-V2-MLX5_0-1U ucm 'rxe0 1')"
    expect_exit 1 datinfo ofa-v2-mlx5_0-1u
    expect_within "$output" "$(line ofa-v2-mlx5_0-1u ucm 'rxe0 1')"
}

case_a_port_that_is_down_is_named() {
    local text='port 1 of rxe2 is DOWN; check the cable, and bring its interface up'
    expect_cause "$(line it scm 'rxe2 1')" port-down "$text"
    expect_cause "$(line it cma 'eth2 0')" port-down "$text"
}

case_an_interface_without_an_address_is_named() {
    expect_cause "$(line it cma 'eth1 0')" no-address 'eth1 has no IP address; run ip address add'
    expect_cause "$(line it soft 'eth1 0')" no-address 'eth1 has no IP address; run ip address add'
}

case_an_interface_without_rdma_is_named() {
    expect_cause "$(line it cma 'eth3 0')" no-rdma 'no RDMA port has the interface eth3; write one of these in field 7: eth0'
}

case_a_low_locked_memory_limit_is_named() {
    ulimit -S -l 64
    expect_cause "$(line it scm 'rxe0 1')" locked-memory 'the locked-memory limit is only 64 KiB; raise it' as_ordinary_user
    expect_cause "$(line it scm 'rxe0 1')" other 'rxe0 port 1: DAPL_IB_PKEY' as_ordinary_user env DAPL_IB_PKEY=0x8123
    # Root is exempt, and soft locks nothing.
    expect_exit 0 datinfo it
    configure "$(line it soft 'lo 0')"
    expect_exit 0 as_ordinary_user datinfo it
}

case_a_device_file_without_permission_is_named() {
    trap 'chmod 666 /dev/infiniband/*' EXIT
    chmod 600 /dev/infiniband/rdma_cm
    expect_cause "$(line it cma 'eth0 0')" no-permission 'no permission to open /dev/infiniband/rdma_cm' as_ordinary_user
    chmod 600 /dev/infiniband/uverbs0
    expect_cause "$(line it scm 'rxe0 1')" no-permission 'no permission to open /dev/infiniband/uverbs0' as_ordinary_user
}

case_any_other_failure_is_quoted_from_the_provider() {
    expect_cause "$(line it scm 'rxe0 1')" other '' env DAPL_IB_PKEY=0x8123
    expect_within "$(field .cause)" 0x8123
}

case_a_set_uid_program_ignores_the_environment_and_says_so_once() {
    trap 'rm /etc/dat.conf' EXIT
    line site scm 'rxe0 1' >/etc/dat.conf
    configure "$(line user scm 'rxe0 1')"
    cp "$build/test/try_each" "$scratch"
    expect_equal "$(as_ordinary_user "$scratch/try_each")" 'user opens'
    chmod u+s "$scratch/try_each"
    export DAT_DBG_TYPE=0xff DAPL_DBG_TYPE=0xff DAPL_IB_PKEY=0x8123
    expect_exit 0 as_ordinary_user "$scratch/try_each" site site
    expect_equal "$output" $'site opens\nsite opens'
    expect_equal "$(wc -l <<<"$errors")" 1
    expect_within "$errors" 'so it ignores the DAT_ and DAPL_ variables'
    unset "${!DAT_@}" "${!DAPL_@}"
    expect_equal "$(as_ordinary_user "$scratch/try_each" 2>&1)" 'site opens'
}
