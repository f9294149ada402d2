"""Wheeled robots of our own, as URDF."""

RADIUS, TRACK, WHEELBASE = 0.1, 0.5, 0.6
BALL = f'<collision><geometry><sphere radius="{RADIUS}"/></geometry></collision>'


def link(name, mass, shape=""):
    moments = " ".join(f'i{axis * 2}="{mass * 0.02}"' for axis in "xyz")
    inertia = f'<mass value="{mass}"/><inertia {moments} ixy="0" ixz="0" iyz="0"/>'
    return f'<link name="{name}"><inertial>{inertia}</inertial>{shape}</link>'


def hinge(name, parent, x, y, axis, shape=""):
    return link(name, 1, shape) + (
        f'<joint name="{name}" type="continuous"><parent link="{parent}"/><child link="{name}"/>'
        f'<origin xyz="{x} {y} 0"/><axis xyz="{axis}"/></joint>'
    )


def wheel(name, x, y, *, steered=False):
    if steered:
        pin = hinge(f"{name}_pin", "base_link", x, y, "0 0 1")
        return pin + hinge(name, f"{name}_pin", 0, 0, "0 1 0", BALL)
    return hinge(name, "base_link", x, y, "0 1 0", BALL)


REAR = wheel("rl", 0, TRACK / 2) + wheel("rr", 0, -TRACK / 2)
CASTER = (
    f'<link name="caster">{BALL}</link><gazebo reference="caster"><mu1>0</mu1></gazebo>'
    '<joint name="caster" type="fixed"><parent link="base_link"/><child link="caster"/>'
    '<origin xyz="0.3 0 0"/></joint>'
)
CHASSIS = {
    "differential": REAR + CASTER,
    "car": REAR
    + "".join(
        wheel(name, WHEELBASE, y, steered=True)
        for name, y in (("fl", TRACK / 2), ("fr", -TRACK / 2))
    ),
    "tricycle": REAR + wheel("front", WHEELBASE, 0, steered=True),
    "four": "".join(
        wheel(f"{end}{side}", x * WHEELBASE / 2, y * TRACK / 2)
        for end, x in (("f", 1), ("r", -1))
        for side, y in (("l", 1), ("r", -1))
    ),
}


def base(chassis, plugin="", settings=""):
    """`settings` are words such as left_joint=rl, or XML."""
    pairs = (word.split("=") for word in settings.split() if "<" not in word)
    inner = "".join(f"<{key}>{text}</{key}>" for key, text in pairs)
    inner += "".join(word for word in settings.split() if "<" in word)
    gazebo = f'<gazebo><plugin filename="{plugin}" name="drive">{inner}</plugin></gazebo>'
    deck = (
        '<origin xyz="0 0 0.1"/><geometry><box size="0.7 0.5 0.02"/></geometry>'  # cuts the wheels
    )
    body = link("base_link", 10, f"<collision>{deck}</collision>" * (chassis == "four"))
    if chassis != "four":
        body = body.replace("<inertial>", '<inertial><origin xyz="0.15 0 0"/>')
    return (
        f'<robot name="{chassis}">{body}{CHASSIS[chassis]}{gazebo * bool(plugin)}</robot>'.encode()
    )
