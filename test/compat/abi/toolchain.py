"""Runs compilers on a set of DAT headers, and compares what comes out."""
import re
import subprocess
import tempfile
from collections import namedtuple
from functools import cached_property
from pathlib import Path

C = ["clang", "-xc", "-std=gnu11"]
CXX = ["clang++", "-xc++", "-std=gnu++11"]
STRICT = ["-Wall", "-Wextra", "-pedantic", "-Werror", "-Wconversion", "-Wshadow", "-Wundef"]
DIALECTS = {
    "gcc_c99": ["gcc", "-xc", "-std=c99"],
    "gcc_c11": ["gcc", "-xc", "-std=c11"],
    "gcc_cxx": ["g++", "-xc++", "-std=c++11"],
    "clang_c99": ["clang", "-xc", "-std=c99"],
    "clang_c11": ["clang", "-xc", "-std=c11"],
    "clang_cxx": ["clang++", "-xc++", "-std=c++11"],
}

# parameters is None for an object-like macro.
Macro = namedtuple("Macro", "parameters body")


class CheckFailed(Exception):
    pass


def run(command, source=""):
    try:
        return subprocess.run(command, input=source, capture_output=True, text=True, errors="replace")
    except OSError as error:
        raise CheckFailed(f"cannot run {command[0]}: {error.strerror}") from error


def output_of(command, source=""):
    result = run(command, source)
    if result.returncode != 0:
        errors = [line for line in result.stderr.splitlines() if "error" in line]
        raise CheckFailed(errors[0] if errors else f"{command[0]} ended with status {result.returncode}")
    return result.stdout


def include_lines(names):
    return "".join(f"#include <dat2/{name}>\n" for name in names)


def require_none(problems):
    if problems:
        more = f"; and {len(problems) - 3} more" if len(problems) > 3 else ""
        raise CheckFailed("; ".join(problems[:3]) + more)


def require_same(ours, reference):
    """Every entry of the reference dictionary must be in ours."""
    if not reference:
        raise CheckFailed("found nothing to compare")
    require_none([f"{key} is {ours[key]}, not {value}" if key in ours else f"{key} is missing"
                  for key, value in reference.items() if ours.get(key) != value])


class Headers:
    """The dat2 folder of one include directory."""

    # The reference headers need <netinet/in.h> first, and give UINT64_C another type without <stdint.h>.
    EVERYTHING = "#include <netinet/in.h>\n#include <stdint.h>\n" + include_lines(
        ["udat.h", "dat_registry.h", "dat_ib_extensions.h"])

    def __init__(self, root):
        self.root = root.resolve()
        self.folder = self.root / "dat2"
        self.names = sorted(path.name for path in self.folder.glob("*.h"))

    def text_of(self, name):
        return (self.folder / name).read_bytes()

    def command(self, compiler, *options):
        return [*compiler, f"-I{self.root}", *options, "-"]

    def compile(self, compiler, source, *options):
        return output_of(self.command(compiler, *options), source)

    def execute(self, compiler, source):
        """Builds a program that prints lines of "key=value", and returns those."""
        with tempfile.TemporaryDirectory() as directory:
            program = f"{directory}/probe"
            self.compile(compiler, self.EVERYTHING + source, "-w", "-o", program)
            return dict(line.split("=", 1) for line in output_of([program]).splitlines())

    def compilable(self, snippets):
        """Returns those entries of a dictionary of one-line definitions that are valid C."""
        snippets = dict(snippets)
        while True:
            source = self.EVERYTHING + '#line 1 "snippets"\n' + "\n".join(snippets.values())
            result = run(self.command(C, "-fsyntax-only", "-w"), source)
            if result.returncode == 0:
                return snippets
            # Only the first error can be trusted: an unbalanced macro derails the parser.
            first = re.search(r"^snippets:(\d+):\d+: error", result.stderr, re.M)
            if not first:
                raise CheckFailed(f"the headers in {self.root} do not compile")
            del snippets[list(snippets)[int(first[1]) - 1]]

    def own_lines(self, preprocessed):
        """Yields (offset, line) for the lines of preprocessor output that come from these headers."""
        offset, inside = 0, False
        for line in preprocessed.splitlines(keepends=True):
            if marker := re.match(r'# \d+ "(.*)"', line):
                inside = Path(marker[1]).parent == self.folder
            elif inside:
                yield offset, line
            offset += len(line.encode())

    @cached_property
    def macros(self):
        found = {}
        for _, line in self.own_lines(self.compile(C, self.EVERYTHING, "-E", "-dD")):
            if match := re.match(r"#define (\w+)(?:\((.*?)\))?(.*)", line):
                parameters = None if match[2] is None else re.findall(r"\w+", match[2])
                found[match[1]] = Macro(parameters, match[3].strip())
        return found

    def expand(self, texts):
        """Maps each text to what the preprocessor makes of it."""
        source = self.EVERYTHING + "".join(f"@ {text}\n" for text in texts)
        expansions = self.compile(C, source, "-E", "-P").split("@")[1:]
        return {text: " ".join(expansion.split()) for text, expansion in zip(texts, expansions)}
