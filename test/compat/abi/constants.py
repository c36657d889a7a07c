"""Object-like macros: each expands to the reference's text, or else to a value of the same type and bytes."""
from functools import partial

from toolchain import CXX, DIALECTS, STRICT, Headers, require_same

PROBE = r"""
#include <stdio.h>
#include <typeinfo>
template <class T> void show(const char *name, T value)
{
	printf("type of %s=%s\nbytes of %s=", name, typeid(T).name(), name);
	for (size_t i = 0; i < sizeof(value); i++)
		printf("%02x", ((unsigned char *)&value)[i]);
	printf("\n");
}
"""


def reworded(ours, reference):
    """The macros whose full expansions differ in more than spacing."""
    names = [name for name, macro in reference.macros.items() if macro.parameters is None]
    our_texts, reference_texts = ours.expand(names), reference.expand(names)

    def tokens(text):
        return text if '"' in text else text.replace(" ", "")

    return [name for name in names if tokens(our_texts[name]) != tokens(reference_texts[name])]


def uses(names):
    return {name: f"void use_{name}(void) {{ (void)sizeof({name}); }}" for name in names}


def same_parameter_counts(ours, reference):
    """Also proves that every macro exists."""

    def shapes(headers):
        return {name: "plain" if macro.parameters is None else f"of {len(macro.parameters)} parameters"
                for name, macro in headers.macros.items() if name not in misspaced}

    # A space before the parameter list makes a plain macro that nobody can use; ours takes the parameters.
    misspaced = [name for name, macro in reference.macros.items()
                 if macro.parameters is None and "DAT_HANDLE_TO_PROVIDER" in macro.body]
    require_same(shapes(ours), shapes(reference))


def same_values(ours, reference):
    """Those that name something undeclared in the reference have no value to compare."""
    names = reference.compilable(uses(reworded(ours, reference)))
    source = PROBE + "int main()\n{\n" + "".join(f'show("{name}", {name});\n' for name in names) + "}\n"
    require_same(ours.execute(CXX, source), reference.execute(CXX, source))


def reworded_are_values(ours, reference):
    """So an alias of a field, type or function, which is no value, has to keep the reference's text."""
    names = [name for name in reworded(ours, reference) if name not in ours.macros or not ours.macros[name].parameters]
    for compiler in DIALECTS.values():
        ours.compile(compiler, ours.EVERYTHING + "\n".join(uses(names).values()) + "\n", *STRICT, "-fsyntax-only")


def checks(ours: Headers, reference: Headers):
    yield "macro_parameter_counts", partial(same_parameter_counts, ours, reference)
    yield "macro_values", partial(same_values, ours, reference)
    yield "macro_values_compile", partial(reworded_are_values, ours, reference)
