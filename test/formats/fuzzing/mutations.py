"""Random edits that keep a document's structure, so that they reach past its syntax."""

import copy
import json
import re
from xml.etree.ElementTree import tostring

from articulated_sim.formats.xml_text import parse_xml

NUMBERS = [0, 1, -1, 2, 3, 0.5, -0.5, 7, 180, 1e-12, 1e-200, 5e-324, 1e9, 1e30, -1e30, 1e160, 1e308]
NUMBERS += [-1e308, 2**31, 2**64, 10**400, float("inf"), float("-inf"), float("nan")]
TEXTS = ["", " ", "x", "é 手", "\0", "\ud800", "²", "world", "root", "a/x", "..", "${x}", "0,5"]
TEXTS += ["inf", "-inf", "9" * 5000]
VALUES = [*NUMBERS, *TEXTS, None, True, False, [], {}, [[]], [{}], [None], [0, 0, 0], [0, 0, 0, 0]]
_NUMBER = re.compile(r"(?<![\w.])-?\d+\.?\d*(?:e-?\d+)?(?![\w.])")
_MISTYPED = ['string {} = "x"', "float[] {} = []", "int {} = -1", "float2 {} = (1, 2)", "rel {}"]
_SCALAR = re.compile(r"(?<=: )[^\s{},]+")


def of_json(rng, text, donor):
    document = [json.loads(text)]
    for _ in range(rng.choice([1, 1, 2, 3, 6])):
        holder, key = rng.choice(_places(document) or [(document, 0)])
        others = _places([json.loads(donor)] if rng.random() < 0.5 else document)
        alike = [(h, k) for h, k in others if k == key]
        source, label = rng.choice(
            alike if alike and rng.random() < 0.7 else others or [(VALUES, 0)]
        )
        value, action = copy.deepcopy(source[label]), rng.randrange(6)
        if action == 0:
            del holder[key]
        elif action == 1:
            holder[key] = copy.deepcopy(rng.choice(VALUES))
        elif action == 2:
            holder[key] = _renumbered(rng, holder[key])
        elif action == 3 and isinstance(holder, list):
            holder.insert(key, value)
        elif action == 3:  # a key that some object with this one has too
            source = rng.choice([h for h, _ in alike] or [holder])
            label = rng.choice(list(source))
            holder[label] = copy.deepcopy(source[label])
        else:
            holder[key] = value
    return json.dumps(document[0])


def _places(top):
    places, holders = [], [top[0]]
    for holder in (x for x in holders if isinstance(x, dict | list)):
        for key in list(holder) if isinstance(holder, dict) else range(len(holder)):
            places.append((holder, key))
            holders.append(holder[key])
    return places


def _renumbered(rng, value):
    if isinstance(value, list):
        return [_renumbered(rng, x) if rng.random() < 0.6 else x for x in value]
    if isinstance(value, dict):
        return dict(zip(value, _renumbered(rng, list(value.values())), strict=True))
    return rng.choice(NUMBERS) if type(value) in (int, float) else value


def of_xml(rng, text, donor):
    robot, spare = parse_xml(text.encode()), parse_xml(donor.encode())
    for _ in range(rng.choice([1, 1, 2, 3, 6])):
        elements = list(robot.iter())
        element, other = rng.choice(elements), rng.choice([*elements, *spare.iter()])
        key, action = rng.choice([*element.attrib] or ["value"]), rng.randrange(9)
        if (patch := robot.find("articulated_sim")) is not None and rng.random() < 0.3:
            patch.text = of_json(rng, original := parse_xml(text.encode())[-1].text, original)
        elif (element.text or "").strip() and rng.random() < 0.7:  # SDF has its values there
            texts = [x.text for x in elements if (x.text or "").strip()]
            edited = _NUMBER.sub(lambda x: _maybe(rng, x[0]), element.text)
            element.text = rng.choice([edited, edited, str(rng.choice(VALUES)), rng.choice(texts)])
        elif action == 0:
            element.attrib.pop(key, None)
        elif action == 1:
            element.set(key, str(rng.choice(VALUES)))
        elif action == 2:
            element.set(key, _NUMBER.sub(lambda x: _maybe(rng, x[0]), element.get(key, "0")))
        elif action in (3, 4):
            alike = [x.get(key) for x in (*elements, *spare.iter()) if key in x.attrib]
            element.set(key, rng.choice(alike or [""]))
        elif action == 5 and len(element):
            element.remove(rng.choice(list(element)))
        elif action == 6:
            element.tag = other.tag
        elif action == 7:
            element.attrib.update(other.attrib)
        elif len(other):
            home = rng.choice([x for x in elements if x.tag == other.tag] or elements)
            home.append(copy.deepcopy(rng.choice(list(other))))
    return tostring(robot, encoding="unicode")


def _maybe(rng, number):
    return str(rng.choice(NUMBERS)) if rng.random() < 0.6 else number


def of_yaml(rng, text, donor):
    lines, spare = text.split("\n"), donor.split("\n")
    ids = ["0", *re.findall(r" &(-?\d+)", text)]
    for _ in range(rng.choice([1, 1, 2, 3, 6])):
        line, action = lines[at := rng.randrange(2, len(lines))], rng.randrange(8)
        key = line.partition(":")[0]
        if action == 0:
            line = ""
        elif action == 1:
            line = f"{key}: {json.dumps(rng.choice(VALUES))}"
        elif action == 2:
            line = _SCALAR.sub(lambda x: _maybe(rng, x[0]), line)
        elif action == 3:
            line = _SCALAR.sub(lambda _: str(rng.randrange(3)), line)
        elif action == 4:
            at = rng.choice([i for i, x in enumerate(lines) if "fileID" in x or "&" in x])
            line = re.sub(r"(?<=fileID: )-?\d+|(?<=&)-?\d+", rng.choice(ids), lines[at])
        elif action == 5:
            line = rng.choice([x for x in lines + spare if x.partition(":")[0] == key])
        elif action == 6:
            line += "\n" + rng.choice(spare)
        else:  # a whole object, on one of this file's GameObjects
            body = rng.choice(donor.split("--- !u!")[1:])
            body = re.sub(r"(?<=m_GameObject: .fileID: )-?\d+", rng.choice(ids), body)
            lines.append("--- !u!" + re.sub(r"&-?\d+", f"&{rng.getrandbits(40)}", body))
        lines[at] = line
    return "\n".join(lines)


def of_usd(rng, text, donor):
    lines = text.split("\n")
    for _ in range(rng.choice([1, 1, 2, 3, 6])):
        at = rng.choice([i for i, x in enumerate(lines) if re.search(r"= .*[^({]$|def ", x)])
        line, action = lines[at], rng.randrange(6)
        if action == 0 and "def " not in line:
            line = ""
        elif action in (1, 2):
            line = _NUMBER.sub(lambda x: _maybe(rng, x[0]), line)
        elif action == 3 and (named := re.search(r"(\S+) = ", line)):
            line = rng.choice(_MISTYPED).format(named[1])
        else:  # another path, kind of prim, token or schema
            pattern = rng.choice([r"</.*?>", r"(?<=def )\w+", r'"[\w:]+"'])
            line = re.sub(pattern, rng.choice(re.findall(pattern, text + donor)), line, count=1)
        lines[at] = line
    return "\n".join(lines)


def of_bytes(rng, data):
    start = rng.randrange(len(data))
    end = rng.choice([start, start + 1, start + rng.randrange(40), len(data)])
    return data[:start] + rng.choice([b"", rng.randbytes(1), data[start:end] * 2]) + data[end:]
