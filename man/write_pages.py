"""Lays out doxygen's XML, in FOLDER/xml, as a manual page for each call in FOLDER/man3, and as FOLDER/man7/dat.7.

    write_pages.py VERSION FOLDER

It fails if a call or one of its parameters is not described. What a header's first comment says holds for each call
in that header: its paragraphs become the NOTES, and its parameters and errors count unless the call has its own.
"""

import os
import re
import sys
import textwrap
import time
from pathlib import Path
from typing import Dict, Iterable, List

import headers
from headers import ITEM, Call, Header

REFERENCE = re.compile(r"([a-z][\w.]*)\((\d?)\)")
CODE_WIDTH = 70


def escape(text: str) -> str:
    return re.sub(r"^(?=[.'])", r"\\&", text.replace("\\", r"\e").replace("-", r"\-"))


def prose(text: str) -> str:
    text = REFERENCE.sub(r"\\%\\fB\1\\fP(\2)", escape(text))
    return re.sub(r"`(\w+)`", r"\\fI\1\\fP", text)


def paragraphs(texts: Iterable[str]) -> List[str]:
    lines = []
    for text in texts:
        lines += [r".IP \(bu 2", prose(text[len(ITEM):])] if text.startswith(ITEM) else [".PP", prose(text)]
    return lines[1:]


def tagged(font: str, items: Dict[str, str]) -> List[str]:
    return [line for tag, text in items.items() for line in (".TP", rf"\f{font}{tag}\fP", prose(text))]


def section(title: str, lines: List[str]) -> List[str]:
    return [f".SH {title}"] + lines if lines else []


def phrase(summary: str) -> str:
    return escape(summary[0].lower() + summary[1:].rstrip("."))


def synopsis(header: str, declaration: List[str]) -> List[str]:
    if header.startswith("dat_ib_"):
        header = "dat_ib_extensions.h"
    elif header not in ("dat_registry.h", "datx.h"):
        header = "udat.h"
    return [".nf", f".B #include <dat2/{header}>", *declaration, ".fi", ".PP", r"Link with \fB\-ldat2\fP."]


def prototype(call: Call) -> List[str]:
    lines = [".PP", rf"\fB{call.result} {call.name}(\fP"]
    for position, (name, declaration) in enumerate(call.parameters.items(), 1):
        before, _, after = declaration.rpartition(name)
        end = ");" if position == len(call.parameters) else ","
        lines.append(rf"    \fB{before}\fI{name}\fB{after}{end}\fR")
    return lines


def definition(source: List[str]) -> List[str]:
    """Puts each comment above its member, so that the definition fits a terminal."""
    lines = []
    for line in source:
        code, _, comment = line.expandtabs(4).partition("/*")
        indent = re.match(" *", code).group()
        if comment:
            lines += textwrap.wrap("/*" + comment.replace(" */", "\0*/"), CODE_WIDTH, initial_indent=indent,
                                   subsequent_indent=indent + "   ")
        if code.strip():
            lines.append(code.rstrip())
    return [".PP", ".nf", *(escape(line.replace("\0", " ")) for line in lines), ".fi"]


def see_also(own_name: str, texts: Iterable[str]) -> List[str]:
    pages = {(number or "3", name) for name, number in REFERENCE.findall(" ".join(texts)) if name != own_name}
    return [",\n".join(rf"\%\fB{name}\fP({number})" for number, name in sorted(pages))]


def return_value(call: Call) -> List[str]:
    if call.result == "void":
        return ["The function returns nothing."]
    text = "The call returns DAT_SUCCESS, or an error whose type DAT_GET_TYPE() gives. "
    text += "dat(7) lists the errors that any call may give."
    if call.comment.errors:
        text += " These have a meaning of their own here."
    return [prose(text), *tagged("B", call.comment.errors)]


def call_page(call: Call, header: Header, types: Dict[str, List[str]]) -> List[str]:
    comment = call.comment
    if not comment.summary or not comment.paragraphs:
        sys.exit(f"{header.name}: {call.name} needs a comment with a summary and a description.")
    for name in call.parameters:
        if not comment.parameters.get(name):
            sys.exit(f"{header.name}: {call.name} does not describe its parameter {name}.")

    parameters = {name: comment.parameters[name] for name in call.parameters}
    # An event's extension data is no parameter, so only the description names its type.
    named = (re.findall(r"DATX?_\w+", " ".join(call.parameters.values()))
             + re.findall(r"DATX_\w+", " ".join(comment.paragraphs)))
    # A type that is only a field of another, as a layout's runs are, would be on no page.
    used = dict.fromkeys(inner for name in named
                         for inner in [name, *re.findall(r"DATX_\w+", " ".join(types.get(name, [])))])
    definitions = [line for name in used if name in types and not name.endswith(("_MASK", "_BOOLEAN", "_PROVIDER"))
                   for line in definition(types[name])]
    macro = ["The call is a macro."] if call.expansion else []
    texts = [*comment.paragraphs, *parameters.values(), *comment.errors.values(), comment.see_also, "dat(7)"]
    texts += header.comment.paragraphs
    return [
        *section("NAME", [rf"{call.name} \- {phrase(comment.summary)}"]),
        *section("SYNOPSIS", synopsis(header.name, prototype(call)) + macro),
        *section("DESCRIPTION", paragraphs(comment.paragraphs)),
        *section("PARAMETERS", tagged("I", parameters)),
        *section("RETURN VALUE", return_value(call)),
        *section("NOTES", paragraphs(header.comment.paragraphs)),
        *section("TYPES", definitions[1:]),
        *section("SEE ALSO", see_also(call.name, texts)),
    ]


def overview(all_headers: List[Header]) -> List[str]:
    comment = next(header.comment for header in all_headers if header.name == "udat.h")
    calls = []
    for header in sorted(all_headers, key=lambda header: header.name.startswith(("dat_ib_", "datx"))):
        if header.calls:
            calls += [f".SS dat2/{header.name}", prose(header.comment.summary)]
            calls += tagged("B", {rf"{call.name}\fR(3)": call.comment.summary for call in header.calls})
    pages = [f"{name}({number})" for name, number in REFERENCE.findall(" ".join(comment.paragraphs)) if number]
    return [
        *section("NAME", [rf"dat \- {phrase(comment.summary)}"]),
        *section("SYNOPSIS", synopsis("udat.h", [])),
        *section("DESCRIPTION", paragraphs(comment.paragraphs)),
        *section("RETURN VALUE", [prose(comment.returns), *tagged("B", comment.errors)]),
        *section("CALLS", calls),
        *section("SEE ALSO", see_also("dat", [*pages, comment.see_also])),
    ]


def main(version: str, folder: Path) -> None:
    date = time.strftime("%Y-%m-%d", time.gmtime(int(os.environ.get("SOURCE_DATE_EPOCH", time.time()))))

    def write(name: str, number: int, lines: List[str]) -> None:
        # `make uninstall` knows our pages by this heading.
        heading = [f'.TH {name} {number} {date} "Dapple {version}" "DAT Manual"', ".nh", ".ad l"]
        path = folder / f"man{number}" / f"{name}.{number}"
        path.parent.mkdir(exist_ok=True)
        path.write_text("\n".join(heading + lines) + "\n", encoding="utf-8")

    all_headers, types = headers.read(folder / "xml")
    for header in all_headers:
        for call in header.calls:
            write(call.name, 3, call_page(call, header, types))
    write("dat", 7, overview(all_headers))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
