"""Reads the calls, their descriptions and their types from doxygen's XML. It runs on RHEL 8's Python 3.6."""

import re
from pathlib import Path
from typing import Dict, List, NamedTuple, Optional, Tuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

# In text, a parameter's name is between backquotes, and an item of a list begins with this.
ITEM = "* "
# Doxygen keeps a list inside a paragraph. This, which XML cannot hold, marks where to split it.
BREAK = "\0"


class Comment(NamedTuple):
    summary: str
    paragraphs: List[str]
    parameters: Dict[str, str]
    returns: str
    errors: Dict[str, str]
    see_also: str


class Call(NamedTuple):
    name: str
    comment: Comment
    result: str
    # The declaration of each parameter, by name. A macro's is empty until it is resolved.
    parameters: Dict[str, str]
    # What a macro expands to, or nothing for a function.
    expansion: str


class Header(NamedTuple):
    name: str
    comment: Comment
    calls: List[Call]


def text_of(element: Optional[Element]) -> str:
    def pieces(parent: Element) -> str:
        text = parent.text or ""
        for child in parent:
            if child.tag == "computeroutput":
                text += f"`{pieces(child)}`"
            elif child.tag == "listitem":
                text += BREAK + ITEM + pieces(child) + BREAK
            elif child.tag not in ("parameterlist", "simplesect"):
                text += pieces(child)
            text += child.tail or ""
        return text

    return "" if element is None else " ".join(pieces(element).split())


def read_comment(owner: Element) -> Comment:
    def listed(kind: str) -> Dict[str, str]:
        items = owner.findall(f"detaileddescription//parameterlist[@kind='{kind}']/parameteritem")
        return {text_of(item.find(".//parametername")): text_of(item.find("parameterdescription")) for item in items}

    def section(kind: str) -> str:
        return text_of(owner.find(f"detaileddescription//simplesect[@kind='{kind}']"))

    text = BREAK.join(text_of(paragraph) for paragraph in owner.findall("detaileddescription/para"))
    paragraphs = [paragraph.strip() for paragraph in text.split(BREAK)]
    return Comment(text_of(owner.find("briefdescription")), list(filter(None, paragraphs)), listed("param"),
                   section("return"), listed("retval"), section("see"))


def declare(type_name: str, name: str) -> str:
    return type_name + name if type_name.endswith("*") else f"{type_name} {name}"


def is_call(member: Element) -> bool:
    return member.get("kind") in ("function", "define") and text_of(member.find("name")).startswith("dat")


def read_call(member: Element) -> Call:
    name, comment = text_of(member.find("name")), read_comment(member)
    if member.get("kind") == "define":
        names = [text_of(parameter) for parameter in member.findall("param")]
        return Call(name, comment, "DAT_RETURN", dict.fromkeys(names, ""), text_of(member.find("initializer")))
    declarations = re.split(", ?", text_of(member.find("argsstring"))[1:-1])
    names = [text_of(parameter.find("declname")) or "..." for parameter in member.findall("param")]
    return Call(name, comment, text_of(member.find("type")).split()[-1], dict(zip(names, declarations)), "")


def macro_parameter(macro: Call, name: str) -> str:
    """A macro's parameter has the type that the macro converts it to. Only a cookie is passed as it is."""
    cast = re.search(rf"\(([\w *]+)\) ?\({name}\)", macro.expansion)
    if cast:
        return declare(cast.group(1), name)
    if f"DAT_IB_AS_CONTEXT({name})" in macro.expansion:
        return declare("DAT_CONTEXT", name)
    if name == "cookie":
        return declare("DAT_DTO_COOKIE", name)
    raise SystemExit(f"{macro.name} does not show the type of {name}.")


def inherit(call: Call, comment: Comment) -> Call:
    """Adds the parameters and errors of another comment, where the call has not described them itself."""
    errors = {**comment.errors, **call.comment.errors}
    parameters = {**comment.parameters, **call.comment.parameters}
    return call._replace(comment=call.comment._replace(parameters=parameters, errors=errors))


def resolve(call: Call, calls: Dict[str, Call]) -> Call:
    """Gives a macro its types. One that only renames a call, or supplies its last arguments, is described by it."""
    if not call.expansion:
        return call
    target = calls[call.expansion.split("(")[0].strip()]
    if "..." in target.parameters:
        return call._replace(parameters={name: macro_parameter(call, name) for name in call.parameters})
    target = resolve(target, calls)
    parameters = {name: target.parameters[name] for name in call.parameters or target.parameters}
    return inherit(call, target.comment)._replace(parameters=parameters)


def read_type(member: Element) -> List[str]:
    """Gives the lines of a definition as they stand in the header, with their comments."""
    place = member.find("location").attrib
    lines = Path(place["bodyfile"]).read_text(encoding="utf-8").splitlines()
    first = int(place["bodystart"]) - 1
    has_heading = lines[first - 1].startswith("/* ")
    return lines[first - has_heading:int(place["bodyend"])]


def read(folder: Path) -> Tuple[List[Header], Dict[str, List[str]]]:
    """Gives the headers, and the source of each structure, union and enumeration by the name of its typedef."""
    headers, types = [], {}
    for path in sorted(folder.glob("*.xml")):
        for compound in ElementTree.parse(str(path)).findall("compounddef"):
            name = text_of(compound.find("compoundname"))
            if compound.get("kind") in ("struct", "union"):
                types[name.upper()] = read_type(compound)
            if compound.get("kind") != "file":
                continue
            for member in compound.findall(".//memberdef[@kind='enum']"):
                types[text_of(member.find("name")).upper()] = read_type(member)
            members = [member for member in compound.iter("memberdef") if is_call(member)]
            members.sort(key=lambda member: int(member.find("location").get("line")))
            comment = read_comment(compound)
            headers.append(Header(name, comment, [inherit(read_call(member), comment) for member in members]))

    calls = {call.name: call for header in headers for call in header.calls}
    return [header._replace(calls=[resolve(call, calls) for call in header.calls]) for header in headers], types
