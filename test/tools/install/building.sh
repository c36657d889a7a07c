# shellcheck shell=bash disable=SC2154

# An archive has no history to clone.
if [[ -e .git ]] && git rev-parse; then
    case_an_example_runs_from_a_clone_that_is_gone() {
        git clone -q "file://$PWD" "$scratch/clone"
        build_in "$scratch/clone" install PREFIX="$scratch/prefix"
        rm -rf "$scratch/clone"
        expect_example_runs "$scratch/prefix"
    }
fi

case_clang_builds_it_with_the_users_flags() {
    unpack "$scratch/source"
    expect_exit 0 build_in "$scratch/source" install PREFIX="$scratch/prefix" CC=clang \
        CFLAGS='-O1 -fstack-protector-all' LDFLAGS=-Wl,--build-id=0xda991e00
    expect_equal "$errors" ''
    local file
    for file in "$scratch"/prefix/{bin/*,lib/lib{dat2,daplo{fa,scm,ucm,soft}}.so.2}; do
        output=$(readelf --wide --string-dump=.comment --notes --dyn-syms "$file")
        expect_within "$output" 'clang version'
        expect_within "$output" __stack_chk_fail
        expect_within "$output" 'Build ID: da991e00'
    done
    expect_example_runs "$scratch/prefix"
}

case_it_cross_compiles_for_aarch64() {
    unpack "$scratch/source"
    # The verbs providers are only compiled, as the libraries to link them with may be absent.
    local objects file
    mapfile -t objects < <(cd "$scratch/source" && printf 'build/obj/%s\n' openib_*/*.c | sed 's/c$/o/')
    expect_exit 0 build_in "$scratch/source" CC=aarch64-linux-gnu-gcc all "${objects[@]}"
    expect_equal "$errors" ''
    for file in "$scratch"/source/build/{bin/datinfo,lib/lib{dat2,daplosoft}.so.2,obj/openib_cma/cma.o}; do
        expect_within "$(readelf --file-header "$file")" AArch64
    done
}

if [[ $HOSTTYPE == x86_64 ]] && command -v micromamba >/dev/null; then
    case_it_builds_for_glibc_2_28_and_linux_4_18() {
        local make=(test/tools/install/old-system "$scratch/tools" -C "$scratch/source") newest
        unpack "$scratch/source"
        "${make[@]}" install PREFIX="$scratch/prefix"
        newest=$(readelf --wide --dyn-syms "$scratch"/prefix/{bin/*,lib/lib{dat2,daplo{fa,scm,ucm,soft}}.so.2} |
            grep -oE 'GLIBC_[0-9.]+' | cat - <(echo GLIBC_2.28) | sort -V | tail -n 1)
        expect_equal "$newest" GLIBC_2.28
        expect_example_runs "$scratch/prefix"
        [[ -z ${FULL:-} ]] || "${make[@]}" check
    }
else
    skip_case_on_this_machine it_builds_for_glibc_2_28_and_linux_4_18 'micromamba for x86-64 is not installed'
fi

case_without_rdma_cores_headers_it_builds_the_registry_and_soft() {
    unpack "$scratch/source"
    export -f build_in
    # shellcheck disable=SC2016
    expect_exit 0 unshare --map-root-user --mount bash -ec \
        'for folder in infiniband rdma; do mount -t tmpfs none /usr/include/$folder; done; build_in "$@"' - \
        "$scratch/source" install PREFIX="$scratch/prefix"
    expect_within "$output" 'Built without cma, scm and ucm'
    expect_equal "$(cd "$scratch/prefix/lib" && echo ./*.so.2)" './libdaplosoft.so.2 ./libdat2.so.2'
    expect_example_runs "$scratch/prefix"
}

# copy_packages ROOT PACKAGE...: makes a root where these have their files, and dpkg knows what else is installed here
copy_packages() {
    mkdir -p "$1"/var/lib/dpkg/{info,updates}
    cp /var/lib/dpkg/status "$1/var/lib/dpkg"
    cp /var/lib/dpkg/info/format "$1/var/lib/dpkg/info"
    (cd /var/lib/dpkg/info && printf '%s\0' *.list) | (cd "$1/var/lib/dpkg/info" && xargs -0 touch)
    local package
    for package in "${@:2}"; do
        cp /var/lib/dpkg/info/"$package"[.:]* "$1/var/lib/dpkg/info"
        dpkg -L "$package" | tar -c --no-recursion --ignore-failed-read --files-from=- 2>/dev/null | tar -x -C "$1"
    done
}

case_the_package_takes_the_place_of_libdapl2() {
    local root=$scratch/root
    unpack "$scratch/source"
    build_in "$scratch/source" deb
    copy_packages "$root" libdapl2 libdapl-dev dapl2-utils
    local dpkg=(dpkg --root="$root" --log=/dev/null --force-not-root)
    expect_exit 0 "${dpkg[@]}" --auto-deconfigure --install "$scratch"/source/build/dapple_*.deb
    expect_equal "$(dpkg-query --root="$root" -W -f '${db:Status-Status} ' dapl2-utils dapple libdapl2)" \
        'installed installed config-files '
    cmp /etc/dat.conf "$root/etc/dat.conf"

    LD_LIBRARY_PATH=$(echo "$root"/usr/lib/*-linux-*)
    export LD_LIBRARY_PATH DAT_OVERRIDE=$root/usr/share/doc/dapple/examples/dat.conf
    expect_equal "$(cd "$LD_LIBRARY_PATH" && echo ./*.so.2.*)" './*.so.2.*'
    expect_exit 0 "$root/usr/bin/datinfo" soft
    expect_exit 0 "$root/usr/bin/dtestx" -P soft -q
    expect_within "$output" SOFT
}
