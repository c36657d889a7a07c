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
    PKG_CONFIG_SYSROOT_DIR=$root expect_example_runs "$root/usr"
    expect_manual "$root/usr"
}

# rpm_in ROOT ARGUMENT...: the root has none of the system's packages, so dependencies are not checked
rpm_in() { unshare --map-root-user rpm --root "$1" --nodeps "${@:2}"; }

# expect_rpms_replace_dapl PACKAGE...: the site's file stays, whether or not the site has edited it
expect_rpms_replace_dapl() {
    local root edit
    rpmbuild --quiet -bb --define "_topdir $scratch/old" test/tools/install/old-dapl.spec.in
    for edit in '' '# edited'; do
        root=$(mktemp -dp "$scratch")
        rpm_in "$root" --install "$scratch"/old/RPMS/*/*.rpm
        printf %s "$edit" >>"$root/etc/rdma/dat.conf"
        cp "$root/etc/rdma/dat.conf" "$scratch/site.conf"
        rpm_in "$root" --upgrade "$@"
        expect_equal "$(rpm --root "$root" -qa --qf '%{NAME}\n' | sort | xargs)" 'dapple dapple-devel dapple-utils'
        expect_equal "$(files_in "$root/etc")" rdma/dat.conf
        cmp "$scratch/site.conf" "$root/etc/rdma/dat.conf"
        rpm_in "$root" --erase dapple dapple-devel dapple-utils
        cmp "$scratch/site.conf" "$root/etc/rdma/dat.conf"
    done
}

# names_in PACKAGE FOLDER
names_in() { rpm -qlp "$1" | sed -n "s,^$2/,,p" | xargs; }

case_the_rpms_take_the_place_of_dapl() {
    local root=$scratch/root built=$scratch/source/build libdir package
    libdir=$(rpm --eval '%{_libdir}')
    unpack "$scratch/source"
    # Unoptimised, to save time.
    CFLAGS=-O0 LTO='' build_in "$scratch/source" rpm
    local library=("$built"/dapple-[0-9]*."$HOSTTYPE".rpm) devel=("$built"/dapple-devel-[0-9]*.rpm)
    local utils=("$built"/dapple-utils-[0-9]*.rpm)
    test -s "$built"/dapple-*.src.rpm

    expect_equal "$(names_in "${library[0]}" "$libdir")" "$(echo libdaplo{fa,scm,soft,ucm}.so{,.2} libdat2.so.2)"
    expect_equal "$(names_in "${devel[0]}" "$libdir")" \
        "$(echo cmake/dat2{,/dat2-config{-version,}.cmake} libdat{,2}.so pkgconfig/dat{,2}.pc)"
    expect_equal "$(names_in "${utils[0]}" /usr/bin)" 'datinfo datperf'
    output=$(rpm -qp --provides "${library[0]}" "${devel[0]}")
    expect_within "$output" 'dapl = 2.1.10'
    expect_within "$output" 'dapl-devel = 2.1.10'
    expect_within "$output" 'libdat2.so.2(DAT_2.0)'
    expect_rpms_replace_dapl "${library[0]}" "${devel[0]}" "${utils[0]}"

    mkdir "$root"
    for package in "${library[0]}" "${devel[0]}" "${utils[0]}"; do
        rpm2cpio "$package" | cpio --quiet -idD "$root"
    done
    chmod -R go+rX "$root"
    test ! -e "$root/etc"
    DAT_OVERRIDE=dat.conf expect_exit 0 "$root/usr/bin/datinfo" soft
    expect_within "$output" "$root$libdir/libdaplosoft.so.2"
    LD_LIBRARY_PATH=$root$libdir PKG_CONFIG_SYSROOT_DIR=$root expect_example_runs "$root/usr"
    expect_example_runs_with_cmake "$root/usr" -Ddat2_DIR="$root$libdir/cmake/dat2"
    expect_manual "$root/usr"
}
