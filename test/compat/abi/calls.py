"""Function-like macros: each compiles when used, and to the same code as the reference's."""
import re
from functools import lru_cache, partial

from declarations import children, nodes, records
from toolchain import C, DIALECTS, STRICT, CheckFailed, Headers, require_none


def signatures(headers):
    """Maps each function, and each slot of the provider's table, to the types of its parameters."""
    found = {node["name"]: [parameter["type"]["qualType"] for parameter in children(node, "ParmVarDecl")]
             for node in nodes(headers, "FunctionDecl")}
    for slot in children(records(headers)["struct dat_provider"], "FieldDecl"):
        if match := re.search(r"\(\*\)\((.*)\)", slot["type"].get("desugaredQualType", "")):
            found[slot["name"]] = match[1].replace("struct __va_list_tag *", "va_list").split(", ")
    return found


def argument_type(argument, expansion, known):
    """Reads an argument's type off a macro's expansion: from the function that gets it, or else from its cast."""
    for callee, arguments in re.findall(r"(\w+)\(([\w, ]*)\)", expansion):
        passed = arguments.split(", ")
        if callee in known and argument in passed:
            return known[callee][passed.index(argument)]
    if cast := re.search(rf"\(([\w *]+)\)\({argument}\)", expansion):
        return "DAT_HANDLE" if cast[1] == "DAT_PROVIDER **" else cast[1]
    return "DAT_DTO_COOKIE"


@lru_cache(maxsize=None)
def uses(ours):
    """Maps each macro to (head, call): the declarator of a function, and a use of the macro on its parameters."""
    arguments = {name: [f"argument{index}" for index in range(len(macro.parameters))]
                 for name, macro in ours.macros.items() if macro.parameters is not None}
    calls = {name: f"{name}({', '.join(names)})" for name, names in arguments.items()}
    expansions, known = ours.expand(list(calls.values())), signatures(ours)
    found = {}
    for name, call in calls.items():
        parameters = [f"{argument_type(argument, expansions[call], known)} {argument}" for argument in arguments[name]]
        found[name] = f"use_{name}({', '.join(parameters)})", call
    return found


def all_compile(ours, compiler):
    """A macro that drops an argument fails too, as an unused parameter."""
    source = "".join(f"void {head} {{ (void){call}; }}\n" for head, call in uses(ours).values())
    ours.compile(compiler, ours.EVERYTHING + source, *STRICT, "-fsyntax-only")


def generated_code(headers, functions):
    source = headers.EVERYTHING + "\n".join(functions.values())
    code = headers.compile(C, source, "-w", "-O1", "-fno-strict-aliasing", "-S", "-emit-llvm", "-o-")
    return {name: " ".join(re.sub(r"#\d+", "", body).split())
            for name, body in re.findall(r"^define [^@]*@use_(\w+)(.*?)^}", code, re.M | re.S)}


def same_code(ours, reference):
    """Covers the slot or operation chosen, and the order and width of the arguments, where the reference compiles."""
    functions = reference.compilable({name: f"uintptr_t {head} {{ return (uintptr_t){call}; }}"
                                      for name, (head, call) in uses(ours).items() if name in reference.macros})
    our_code, reference_code = generated_code(ours, functions), generated_code(reference, functions)
    if not reference_code:
        raise CheckFailed("found nothing to compare")
    require_none([f"{name} compiles to other code" for name in functions if our_code[name] != reference_code[name]])


def reach_their_namesakes(ours):
    """The only check on the targets of those that do not compile in the reference."""
    problems = []
    for name, macro in ours.macros.items():
        slot = re.search(r"->(\w+)_func", macro.body)
        if slot and name != f"DAT_{slot[1].upper()}":
            problems.append(f"{name} calls the slot of {slot[1]}")
        operation = re.search(r"\bDAT_IB_(\w+?)S?_OP\b", macro.body)
        words = set(name.upper().rstrip("S").split("_"))
        if operation and macro.parameters and not words.issuperset(operation[1].split("_")):
            problems.append(f"{name} asks for {operation[0]}")
    require_none(problems)


def checks(ours: Headers, reference: Headers):
    for dialect, compiler in DIALECTS.items():
        yield f"macro_calls_{dialect}", partial(all_compile, ours, compiler)
    yield "macro_calls_same_code", partial(same_code, ours, reference)
    yield "macro_calls_reach_their_namesakes", partial(reach_their_namesakes, ours)
