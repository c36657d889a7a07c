"""Each header compiles by itself, and gives a program all that its namesake gives."""
import re
from functools import partial
from pathlib import Path

from declarations import top_level
from toolchain import C, DIALECTS, STRICT, Headers, include_lines, require_none

# ISO C forbids an empty file, which is what a header of macros amounts to.
NOT_EMPTY = "extern int not_empty;\n"


def compiles_alone(ours, compiler):
    for name in ours.names:
        ours.compile(compiler, include_lines([name, name]) + NOT_EMPTY, *STRICT, "-fsyntax-only")


def compiles_in_any_order(ours):
    """Each header comes first once, and each pair meets in both orders."""
    for index in range(len(ours.names)):
        order = ours.names[index:] + ours.names[:index]
        ours.compile(DIALECTS["gcc_c99"], include_lines(order), *STRICT, "-fsyntax-only")


def has_every_file(ours, reference):
    """A file that we lacked would silently be taken from the reference, which is on the system's path."""
    wanted = set(reference.names)
    for name in ours.names:
        wanted.update(re.findall(r"#include <dat2/(.*)>", ours.text_of(name).decode()))
    require_none([f"{name} is missing" for name in sorted(wanted - set(ours.names))])


def allows_own_declarations(ours):
    """The reference declares none of these, so a provider that was written for it has declarations of its own."""
    source = include_lines(["udat.h", "dat_registry.h"]) + """
        #ifdef __cplusplus
        extern "C" {
        #endif
        extern void DAT_API DAT_PROVIDER_INIT_FUNC_NAME(IN const DAT_PROVIDER_INFO *, IN const char *);
        extern void DAT_API DAT_PROVIDER_FINI_FUNC_NAME(IN const DAT_PROVIDER_INFO *);
        extern DAT_RETURN dats_get_ia_handle(IN DAT_IA_HANDLE, OUT DAT_IA_HANDLE *);
        #ifdef __cplusplus
        }
        #endif\n"""
    for compiler in DIALECTS.values():
        ours.compile(compiler, source, *STRICT, "-fsyntax-only")


def visible_names(headers, source):
    macros = re.findall(r"^#define (\w+)", headers.compile(C, source, "-E", "-dM"), re.M)
    files = [Path(word) for word in headers.compile(C, source, "-M").split() if word.endswith(".h")]
    system_files = [str(path) for path in files if path.parent != headers.folder]
    return {*macros, *system_files, *(node.get("name", "") for node in top_level(headers, source))}


def gives_as_much(ours, reference, source):
    missing = visible_names(reference, source) - visible_names(ours, source)
    require_none([f"{name} is missing" for name in sorted(missing)])


def checks(ours: Headers, reference: Headers):
    yield "every_file", partial(has_every_file, ours, reference)
    for dialect, compiler in DIALECTS.items():
        yield f"alone_{dialect}", partial(compiles_alone, ours, compiler)
    yield "any_order", partial(compiles_in_any_order, ours)
    yield "own_declarations", partial(allows_own_declarations, ours)

    # The reference's other headers work only after udat.h, which brings in all but these.
    udat = include_lines(["udat.h"])
    for name, source in {
        "udat": udat,
        "dat_redirection": udat + include_lines(["dat_redirection.h"]),
        "udat_redirection": udat + include_lines(["udat_redirection.h"]),
        "dat_registry": udat + include_lines(["dat_registry.h"]),
        "dat_ib_extensions": "#include <netinet/in.h>\n" + udat + include_lines(["dat_ib_extensions.h"]),
    }.items():
        yield f"names_and_includes_{name}", partial(gives_as_much, ours, reference, source)
