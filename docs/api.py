"""Writes the API reference from the docstrings: python docs/api.py > docs/api.md"""

import enum
import inspect
import re
import runpy
from pathlib import Path

SURFACE = runpy.run_path(str(Path(__file__).resolve().parents[1] / "test/surface.py"))
HEAD = """# API reference

Every [public](code.md#what-is-public) Python name, with `articulated_sim` imported as `asim`.
`docs/api.py` makes this page from the docstrings.
[Derivations](derivations.md) has the equations behind them."""


def markdown(docstring):
    """Turn each section, such as Args, into a list."""
    text = re.sub(r"\n {8,}", " ", inspect.cleandoc(docstring)).replace("``", "`")
    text = re.sub(r"(?m)^ {4}([\w*]+): ", r"- `\1`: ", text)
    return re.sub(r"(?m)^(\w+):\n *", r"*\1*\n\n", text)


def class_docstring(kind):
    """Its own, and the attributes that our classes above it describe."""
    own, *above = (
        inspect.cleandoc(owner.__doc__ or "")
        for owner in kind.__mro__
        if owner.__module__.startswith("articulated_sim")
    )
    inherited = [text.partition("\nAttributes:\n")[2] for text in above]
    if ".viewer" in kind.__module__ or not any(inherited):
        return own
    heading = [] if "\nAttributes:\n" in own else ["\nAttributes:"]
    return "\n".join([own, *heading, *filter(None, inherited)])


def members(kind, described):
    """Yield an item for each member that the class's docstring has not `described`."""
    for member in SURFACE["members"](kind):
        name = member.partition("(")[0]
        value = inspect.getattr_static(kind, name, None)
        has_code = "(" in member or hasattr(value, "fget") or hasattr(value, "func")
        if text := has_code and inspect.getdoc(getattr(kind, name)):
            yield f"- **`{member}`**: " + re.sub(r"\n(?=.)", "\n  ", markdown(text))
        elif f"`{name}`" not in described:
            yield f"- **`{member}`**"


def entry(name, value, *, result):
    yield f"### {name}"
    if not inspect.isclass(value):
        yield f"`{name}{SURFACE['signature'](value)}`"
        yield markdown(value.__doc__)
    elif issubclass(value, enum.Enum):
        yield markdown(value.__doc__)
        yield ", ".join(f"`{member.name} = {member.value!r}`" for member in value)
    else:
        if not (result or issubclass(value, Exception)):
            yield f"`{name}{SURFACE['signature'](value.__init__)}`"
        yield (text := markdown(class_docstring(value)))
        if items := list(members(value, text)):
            yield "*Members*"
            yield "\n".join(items)


def page():
    parts, last = [HEAD], None
    for section, name, value, result in SURFACE["python_objects"]():
        if section != last:
            parts.append(f"## {(last := section)}")
        parts += entry(name, value, result=result)
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    print(page(), end="")
