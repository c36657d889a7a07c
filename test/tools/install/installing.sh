# shellcheck shell=bash disable=SC2154
# The cases share one tree, unoptimised, so that a change of prefix relinks it quickly.

unpack "$work/source"

make_shared() { build_in "$work/source" CFLAGS=-O0 LTO= "$@"; }

case_an_example_runs_from_a_fresh_prefix_with_the_sources_gone() {
    local prefix="$scratch/fresh prefix"
    make_shared install PREFIX="$prefix"
    mv "$work/source" "$work/gone"
    trap 'mv "$work/gone" "$work/source"' EXIT
    expect_example_runs "$prefix"

    # A relative search path must not leave the program with the system's registry when it runs elsewhere.
    cp examples/{choose.c,common.[ch]} "$scratch"
    (cd "$prefix" && eval "cc ../*.c -o ../choose $(PKG_CONFIG_LIBDIR=lib/pkgconfig pkg-config --cflags --libs dat2)")
    expect_within "$(ldd "$scratch/choose")" "libdat2.so.2 => $prefix/"

    # Debian's providers are there too, and must lose.
    DAT_OVERRIDE=$prefix/share/doc/dapple/examples/dat.conf expect_exit 0 as_ordinary_user "$prefix/bin/datinfo" --json
    expect_equal "$(jq -r .registry <<<"$output")" "$prefix/lib/libdat2.so.2"
    expect_equal "$(jq -r '.entries[].library' <<<"$output" | sed 's,/[^/]*$,,' | sort -u)" "$prefix/lib"
}

case_each_folder_can_be_chosen_and_uninstall_leaves_nothing() {
    local folders=(DESTDIR="$scratch/stage" PREFIX=/opt/dat LIBDIR=/opt/dat/lib64 SYSCONFDIR=/etc/opt/dat) file
    make_shared install "${folders[@]}"
    for file in opt/dat/share/doc/dapple/examples/dat.conf opt/dat/{bin/dat{info,perf},include/{dat{,2}/udat.h,dat2/datx.h}} \
        opt/dat/lib64/{libdat{,2}.so,lib{dat2,daplo{fa,scm,ucm,soft}}.so{,.2},pkgconfig/dat{,2}.pc} \
        opt/dat/share/man/{man1/dat{info,perf}.1,man3/dat{_ia_open,x_tag_send}.3,man5/dat.conf.5,man7/dat.7}; do
        test -s "$scratch/stage/$file"
    done
    expect_exit 1 grep -rlF "$scratch/stage" "$scratch/stage"
    expect_within "$(strings "$scratch/stage/opt/dat/lib64/libdat2.so.2")" /etc/opt/dat/dat.conf
    DAT_OVERRIDE=dat.conf expect_exit 0 "$scratch/stage/opt/dat/bin/datinfo" soft
    expect_within "$output" "$scratch/stage/opt/dat/lib64/libdaplosoft.so.2"
    make_shared uninstall "${folders[@]}"
    expect_equal "$(files_in "$scratch/stage")" ''
}

# expect_kept FILE PREFIX
expect_kept() {
    local stage=$scratch/stage
    rm -rf "$stage"
    install -D /dev/stdin "$stage/$1" <<<'# ours'
    make_shared install DESTDIR="$stage" PREFIX="$2"
    expect_equal "$(files_in "$stage" | grep 'etc/.*dat.conf$')" "$1"
    make_shared uninstall DESTDIR="$stage" PREFIX="$2"
    expect_equal "$(files_in "$stage") $(<"$stage/$1")" "$1 # ours"
}

case_a_sites_file_is_neither_replaced_nor_hidden_nor_removed() {
    expect_kept etc/dat.conf /usr
    expect_kept etc/rdma/dat.conf /usr
    expect_kept usr/local/etc/dat.conf /usr/local
    expect_kept etc/dat.conf /usr/local
}

# with_etc FOLDER COMMAND...
with_etc() {
    # shellcheck disable=SC2016
    unshare --map-root-user --mount sh -ec 'mount --bind "$0" /etc; exec "$@"' "$@"
}

case_an_installation_reads_the_sites_file_or_else_discovers() {
    local prefix=$scratch/prefix
    make_shared install PREFIX="$prefix"
    mkdir "$scratch/etc"
    expect_exit 0 with_etc "$scratch/etc" "$prefix/bin/datinfo" --json
    expect_equal "$(jq -r '"\(.file) \(.discovers)"' <<<"$output")" 'null true'
    echo 'site u2.0 nonthreadsafe default libdaplosoft.so dapl.2.0 "lo 0" ""' >"$scratch/etc/dat.conf"
    expect_exit 0 with_etc "$scratch/etc" "$prefix/bin/datperf" -o send -s 8 -n 10 site
}

case_a_moved_prefix_works() {
    local prefix="$scratch/new place"
    make_shared install PREFIX="$scratch/prefix"
    mv "$scratch/prefix" "$prefix"
    expect_example_runs "$prefix"
    expect_example_runs_with_cmake "$prefix" -DCMAKE_PREFIX_PATH="$prefix" -DWANTED=0.1
    expect_exit 1 cmake "$scratch/cmake" -DWANTED=99
    expect_within "$errors" 'requested version "99"'
    expect_manual "$prefix"

    install -D -m 644 /dev/stdin "$prefix/etc/dat.conf" <<<'own u2.0 nonthreadsafe default libdaplosoft.so.2 dapl.2.0 "lo 0" ""'
    expect_exit 0 "$prefix/bin/datperf" -o send -s 8 -n 10 own
    expect_exit 0 "$prefix/bin/datinfo" --json
    expect_equal "$(jq -r '.file, .entries[0].library' <<<"$output")" "$prefix/etc/dat.conf"$'\n'"$prefix/lib/libdaplosoft.so.2"

    # A copy of the libraries in any other folder is no installation, so the file near it is not its own.
    cp -a "$prefix/lib" "$prefix/copy"
    rm -r "${prefix:?}/lib"
    mkdir "$scratch/empty"
    LD_LIBRARY_PATH=$prefix/copy expect_exit 0 with_etc "$scratch/empty" "$prefix/bin/datinfo" --json
    expect_equal "$(jq -r .file <<<"$output")" null
}

case_without_doxygen_it_installs_the_rest_and_says_so() {
    mkdir "$scratch/path"
    ln -s /usr/bin/* "$scratch/path"
    rm "$scratch/path/doxygen"
    PATH=$scratch/path expect_exit 0 make_shared install PREFIX="$scratch/prefix"
    expect_equal "$output" 'Installed without dat(7) and the manual pages of the calls, which need doxygen and python3.'
    expect_equal "$(cd "$scratch/prefix/share/man" && echo *)" 'man1 man5'
}

case_the_example_file_has_debians_lines_word_for_word() {
    expect_equal "$(grep '^ofa' /etc/dat.conf | grep -vxFf dat.conf | awk '{ print $5 }' | sort -u)" libdaplomcm.so.2
}

case_no_package_is_made_without_the_verbs_providers() {
    expect_exit 2 make_shared deb VERBS=no
    expect_within "$errors" 'it needs cma, scm and ucm'
}

case_a_relative_prefix_is_refused() {
    expect_exit 2 make_shared install PREFIX=here
    expect_within "$errors" 'must be absolute'
    test ! -e "$work/source/here"
}

case_the_archive_makes_the_same_archive() {
    make_shared dist
    expect_equal "$(tar -tf "$work"/source/build/dapple-*.tar.gz | sort)" "$(tar -tf "$work"/dapple-*.tar.gz | sort)"
}

case_the_manual_pages_have_no_faults() {
    make_shared man
    mandoc -T lint -W error man/*.[15]
    mandoc -T lint -W warning "$work"/source/build/man/man[37]/*
    # Each call that a page refers to has a page itself.
    expect_equal "$(grep -rhoP 'dat[sx]?_\w+(?=\\f[PR]\(3?\))' "$work"/source/build/man/man[37] | sort -u | without_a_page "$work/source")" ''
}

# without_a_page TREE: passes on those names of its input that have no page
without_a_page() { comm -23 - <(files_in "$1/build/man/man3" | sed 's/\.3$//' | sort); }

# calls_in TREE: the functions and macros that the compiler finds in the headers, which doxygen has no part in
calls_in() {
    printf '#include <dat2/%s>\n' dat_registry.h dat_ib_extensions.h datx.h | cc -E -P -dD -I"$1/dat/include" -x c - |
        grep -oP '^#define \Kdat[sx]?_\w+|\bdat[sx]?_\w+(?=\()' | sort -u
}

case_every_call_has_a_page() {
    make_shared man
    expect_equal "$(calls_in "$work/source" | without_a_page "$work/source")" ''
    expect_equal "$(calls_in "$work/source" | wc -l)" "$(files_in "$work/source/build/man/man3" | wc -l)"
}

case_a_call_without_a_page_is_caught() {
    local tree=$scratch/source
    local header=$tree/dat/include/dat2/dat_ia.h
    unpack "$tree"
    printf '/** @cond */\nDAT_RETURN dat_unseen(int count);\n/** @endcond */\n' >>"$header"
    build_in "$tree" man
    expect_equal "$(calls_in "$tree" | without_a_page "$tree")" dat_unseen

    rm -r "$tree/build"
    echo 'DAT_RETURN dat_planted(int count);' >>"$header"
    expect_exit 2 build_in "$tree" man
    expect_within "$errors" 'dat_planted needs a comment'

    sed -i '$i /** Plants. It is a test. */' "$header"
    expect_exit 2 build_in "$tree" man
    expect_within "$errors" 'dat_planted does not describe its parameter count'
}
