"""Types, layouts, enumerators and signatures. One program, built on both sets of headers, prints them all."""
import json
from functools import lru_cache, partial

from toolchain import C, CXX, Headers, require_same

# C++ can spell out a type with its typedefs resolved. The template keeps the const that typeid would drop.
PROBE = r"""
#include <stddef.h>
#include <stdio.h>
#ifdef __cplusplus
#include <typeinfo>
template <class T> struct exactly {};
#define TYPE(key, x) printf("type of %s=%s\n", key, typeid(exactly<__typeof__(x)>).name())
#else
#define TYPE(key, x) (void)0
#endif
#define NUMBER(key, x) printf("%s=%lld\n", key, (long long)(x))
#define LAYOUT(key, x) NUMBER("size of " key, sizeof(x)), NUMBER("alignment of " key, __alignof__(x))
"""


@lru_cache(maxsize=None)
def top_level(headers, source=Headers.EVERYTHING):
    """The declarations that the DAT headers make, as nodes of clang's syntax tree."""
    text = headers.compile(C, source, "-E")
    own = [range(offset, offset + len(line)) for offset, line in headers.own_lines(text) if line.strip()]
    tree = json.loads(headers.compile(C, text, "-xcpp-output", "-w", "-fsyntax-only", "-Xclang", "-ast-dump=json"))
    return [node for node in tree["inner"] if any(node["loc"].get("offset", -1) in line for line in own)]


def children(node, kind):
    return [child for child in node.get("inner", []) if child["kind"] == kind]


def nodes(headers, kind):
    return [node for node in top_level(headers) if node["kind"] == kind]


def records(headers):
    """Maps "struct tag" or "union tag" to its definition."""
    return {f"{node['tagUsed']} {node['name']}": node
            for node in nodes(headers, "RecordDecl") if node.get("completeDefinition")}


def field_paths(record, prefix=""):
    """Yields each field's designator, descending into unions that are defined in place."""
    in_place = None
    for node in record["inner"]:
        if node["kind"] == "RecordDecl" and node.get("completeDefinition"):
            in_place = node
        elif node["kind"] == "FieldDecl":
            name = node.get("name")
            if name:
                yield prefix + name
            if in_place:
                yield from field_paths(in_place, f"{prefix}{name}." if name else prefix)
            in_place = None


def typedef_facts(reference):
    for node in nodes(reference, "TypedefDecl"):
        yield 'TYPE("{0}", {0}), LAYOUT("{0}", {0})'.format(node["name"])


def record_facts(reference):
    for record, node in records(reference).items():
        yield f'LAYOUT("{record}", {record})'
        for path in field_paths(node):
            key, field = f"{node['name']}.{path}", f"(({record} *)0)->{path}"
            yield f'NUMBER("offset of {key}", offsetof({record}, {path}))'
            yield f'TYPE("{key}", {field}), LAYOUT("{key}", {field})'


def enum_facts(reference):
    for node in nodes(reference, "EnumDecl"):
        enumerators = children(node, "EnumConstantDecl")
        if enumerators:
            yield 'LAYOUT("enum {0}", enum {0}), NUMBER("signed enum {0}", (enum {0})-1 < 0)'.format(node["name"])
        for enumerator in enumerators:
            yield 'NUMBER("{0}", {0}), TYPE("{0}", {0})'.format(enumerator["name"])


def function_facts(reference):
    for node in nodes(reference, "FunctionDecl"):
        yield 'TYPE("{0}", {0})'.format(node["name"])


def same_facts(ours, reference, facts, compiler):
    source = PROBE + "int main(void)\n{\n" + "".join(f"{fact};\n" for fact in facts(reference)) + "}\n"
    require_same(ours.execute(compiler, source), reference.execute(compiler, source))


def same_members(ours, reference):
    """The probe asks only about the reference's members: it would miss one of ours that hid in padding."""

    def members(headers):
        found = {record: list(field_paths(node)) for record, node in records(headers).items()}
        for node in nodes(headers, "EnumDecl"):
            found[f"enum {node.get('name')}"] = len(children(node, "EnumConstantDecl"))
        return found

    require_same(members(ours), members(reference))


def functions_have_c_linkage(ours, reference):
    """A declaration with C linkage conflicts with an earlier one that lacks it."""
    names = [node["name"] for node in nodes(reference, "FunctionDecl") if node.get("storageClass") != "static"]
    source = "".join(f'extern "C" __typeof__({name}) {name};\n' for name in names)
    ours.compile(CXX, ours.EVERYTHING + source, "-fsyntax-only")


def checks(ours: Headers, reference: Headers):
    for name, facts in ("typedefs", typedef_facts), ("layouts", record_facts), ("enumerators", enum_facts):
        yield f"{name}_c", partial(same_facts, ours, reference, facts, C)
        yield f"{name}_cxx", partial(same_facts, ours, reference, facts, CXX)
    yield "no_extra_members", partial(same_members, ours, reference)
    yield "function_signatures", partial(same_facts, ours, reference, function_facts, CXX)
    yield "function_linkage", partial(functions_have_c_linkage, ours, reference)
