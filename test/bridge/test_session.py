"""What a client can ask of the bridge, over a real socket."""

import json
import re
import struct

import pytest
from numpy.testing import assert_allclose

import articulated_sim as asim
from articulated_sim.runtime.topics import intake
from benchmarks.support.unity_client import (
    CDR_HEADER,
    JOINT_STATE,
    KEEP_ALIVE,
    Reader,
    Writer,
    call_frames,
    frame,
    joint_command,
    joint_state,
    system_frame,
)

STEP = "/articulated_sim/step"


def tick(client, topic="joint_states"):
    """Take one lock-step tick, and return the state that came before its response."""
    response, before = client.call(STEP)
    assert response.get("?") == (True,)
    return joint_state([payload for name, payload in before if name == topic][-1])


def errors(client):
    return [payload["text"] for name, payload in client.settle() if name == "__error"]


def test_the_test_clients_bytes_are_unitys():
    sample = "03000000 2f6100 0b000000 00010000 03000000 686900"
    assert frame("/a", Writer().text("hi").payload()) == bytes.fromhex(sample)


def test_the_handshake_comes_first_and_topics_are_listed_as_unity_spells_them(serve):
    client = serve().connect()
    name, handshake = client.handshake
    assert (name, handshake["version"]) == ("__handshake", "v0.7.0")
    assert json.loads(handshake["metadata"]) == {"protocol": "ROS2"}
    client.send(system_frame("__topic_list"))
    name, listed = client.read()
    types = dict(zip(listed["topics"], listed["types"], strict=True))
    assert types["/joint_states"] == types["/joint_commands"] == JOINT_STATE
    assert (types["/tf"], types["/clock"]) == ("tf2_msgs/TFMessage", "rosgraph_msgs/Clock")
    assert STEP not in types


def test_a_commanded_joint_arrives_in_real_time_and_every_client_sees_it(serve):
    served = serve(paused=False)
    commander, watcher = served.connect(), served.connect()
    watcher.subscribe("/joint_states")
    commander.publish("/joint_commands", joint_command(elbow=0.3))  # before it registers
    commander.send(system_frame("__publish", topic="/joint_commands", message_name=JOINT_STATE))
    time, positions = joint_state(watcher.next("/joint_states"))
    while abs(positions["elbow"] - 0.3) > 1e-3:
        assert time < 30
        time, positions = joint_state(watcher.next("/joint_states"))
    assert commander.settle() == []


def test_lock_step_gives_what_stepping_by_hand_does(serve, driven_arm):
    client, sim = serve().connect(), asim.Simulation(driven_arm)
    client.subscribe("joint_states")
    for count in range(1, 11):
        # Without its velocity, a position would glide.
        command = Writer().header().texts(["elbow"]).doubles([-0.05 * count]).doubles([0.0])
        client.publish("joint_commands", command.doubles([]).payload())
        sim.set_targets({"elbow": -0.05 * count})
        sim.step(20)
        time, positions = tick(client)
        assert time == pytest.approx(0.02 * count, abs=1e-9)
        assert positions == dict(zip(driven_arm.dof_names, sim.positions, strict=True))
    assert positions["elbow"] < -0.1


def test_calls_in_a_burst_each_get_their_state_and_response(serve):
    client = serve().connect()
    client.subscribe("joint_states")
    client.send(b"".join(call_frames(STEP, number) for number in range(8)))
    for number in range(8):
        *_, (_, state), (_, response) = client.until("__response")
        assert response == {"srv_id": number}
        assert joint_state(state)[0] == pytest.approx(0.02 * (number + 1))


def test_frames_may_come_byte_by_byte_with_keep_alives_between(serve):
    client = serve().connect()
    request = system_frame("__request", srv_id=7) + KEEP_ALIVE + frame(STEP, CDR_HEADER + b"\0")
    for byte in request:
        client.send(bytes([byte]))
    assert client.read() == ("__response", {"srv_id": 7})


def test_the_triggers_pause_resume_and_restart(serve):
    client = serve().connect()
    client.subscribe("joint_states")
    tick(client)
    client.call("articulated_sim/resume")
    response, _ = client.call(STEP)
    assert response.get("?") == (False,)
    assert "Pause it first" in response.text()
    client.call("~/pause")
    client.call("/articulated_sim/restart")
    assert tick(client)[0] == pytest.approx(0.02)


def test_the_standard_services_are_offered(serve):
    served = serve()
    client = served.connect()
    assert client.call("step_simulation", Writer().put("Q", 35).payload())[0].get("B") == (1,)
    assert served.endpoint.live.time == pytest.approx(0.035)
    assert client.call("get_simulation_state")[0].get("B", 2) == (2, 1)  # paused, and OK
    assert client.call("reset_simulation", Writer().put("B", 0).payload())[0].get("B") == (1,)
    assert served.endpoint.live.time == 0
    assert client.call("get_simulator_features")[0].get("I")[0] > 0
    client.call("set_simulation_state", Writer().put("B", 1).payload())
    assert not served.endpoint.live.paused


def test_a_trajectory_is_followed(serve):
    client = serve().connect()
    client.subscribe("joint_states")
    message = Writer().header().texts(["shoulder_pan"]).put("I", 1)
    message.doubles([0.4]).doubles([0.0]).doubles([]).doubles([]).put("i", 1, 0)
    client.publish("joint_trajectory", message.payload())
    path = [tick(client)[1]["shoulder_pan"] for _ in range(100)]
    assert 0.15 < path[24] < 0.25  # half-way, at half the time
    assert path[-1] == pytest.approx(0.4, abs=1e-3)


def test_tf_has_the_links_poses(serve, driven_arm):
    client = serve().connect()
    client.subscribe("/tf", "tf2_msgs/msg/TFMessage")
    reader = Reader(client.next("/tf"))
    assert reader.get("I") == (len(driven_arm.dof_names),)
    _, parent, child = reader.time(), reader.text(), reader.text()
    assert (parent, child) == ("base_link", "shoulder")
    assert_allclose(reader.get("d", 7), [0, 0, 0.12, 0, 0, 0, 1], atol=1e-12)


def test_names_lie_in_the_namespace_and_are_echoed_as_spelled(serve):
    client = serve(namespace="/left").connect()
    client.subscribe("joint_states")
    client.subscribe("/left/joint_states")
    client.subscribe("/joint_states")
    [error] = errors(client)
    assert "Did you mean '/left/joint_states'" in error
    _, before = client.call("/left/articulated_sim/step")
    assert {name for name, _ in before} == {"joint_states", "/left/joint_states"}


def test_repeats_are_harmless_and_unsubscribing_works(serve):
    client = serve().connect()
    for _ in range(3):
        client.subscribe("joint_states")
        client.send(system_frame("__ros_service", topic=STEP, message_name="std_srvs/Trigger"))
    client.send(call_frames("articulated_sim/resume", 1))
    client.next("articulated_sim/resume")
    stamps = [joint_state(client.next("joint_states"))[0] for _ in range(5)]
    assert stamps == sorted(set(stamps))
    client.call("articulated_sim/pause")
    for what in "subscriber", "subscriber", "publisher", "ros_service", "unity_service":
        client.send(system_frame(f"__remove_{what}", topic="joint_states"))
    assert errors(client) == []
    assert client.call(STEP)[1] == []
    client.subscribe("joint_states")
    assert tick(client)


def test_latched_topics_replay_once_for_each_late_subscriber(serve, driven_arm):
    served = serve()
    for _ in range(2):
        client = served.connect()
        for _ in range(2):
            client.subscribe("robot_description", "std_msgs/String")
            client.subscribe("/tf_static", "tf2_msgs/TFMessage")
        frames = client.settle()
        assert [name for name, _ in frames] == ["robot_description", "/tf_static"]
        assert set(asim.load(Reader(frames[0][1]).text()).link_names) >= set(driven_arm.link_names)


GOOD = joint_command(elbow=0.5)
ROS_1_COMMAND = struct.pack("<I", 14) + b"joint_commands" + struct.pack("<I", 4) + bytes(4)
ROS_1_LIST = struct.pack("<I", 12) + b"__topic_list" + struct.pack("<I", 2) + b"{}"


def registration(command, topic, message_name=JOINT_STATE):
    return system_frame(command, topic=topic, message_name=message_name)


MISTAKES = {
    "in ROS 1 mode": ROS_1_LIST + ROS_1_COMMAND,
    "no CDR header": frame("joint_commands", b"\7" + GOOD[1:]),
    "Did you mean '/joint_states'": registration("__subscribe", "joint_state"),
    "sends no topic named 'joint_commands'": registration("__subscribe", "joint_commands"),
    "takes no topic named 'camera'": registration("__publish", "camera") + frame("camera", GOOD),
    "takes no topic named 'caf\u00e9'": frame("caf\u00e9", GOOD),
    "takes no topic named ''": frame("", GOOD),
    "Use sensor_msgs/JointState": registration("__subscribe", "joint_states", "my/Type"),
    "type 'my/Type'": registration("__publish", "joint_commands", "my/Type")
    + frame("joint_commands", GOOD),
    "Use std_srvs/Trigger": registration("__ros_service", STEP, "std_srvs/Empty"),
    "has no service named 'stop'": call_frames("stop", 1),
    "calls no services": registration("__unity_service", "grasp"),
    "call 1 came without its request": system_frame("__request", srv_id=1)
    + system_frame("__request", srv_id=2),
    "no command '__subscibe'": system_frame("__subscibe"),
    'a text as "topic"': frame("__subscribe", b"{topic") + frame("__subscribe", b"[" * 100_000),
    "most is 131,072": system_frame("__subscribe", topic="x" * 2**17),
    'a text as "message_name"': system_frame("__publish", topic="joint_commands", message_name=3),
    'whole number as "srv_id"': system_frame("__request", srv_id="one"),
    "Send a whole sensor_msgs/JointState": frame("joint_commands", GOOD[:-9]),
    "/joint_commands is malformed": frame(
        "joint_commands", Writer().header().put("I", 2**32 - 1).payload()
    ),
    "/step_simulation is malformed": call_frames("step_simulation", 1),
    "Did you mean 'elbow'": frame("joint_commands", joint_command(gripper=0.01, elbo=1)),
    "is infinite": frame("joint_commands", joint_command(elbow=float("inf"))),
}


@pytest.mark.parametrize("cause", MISTAKES)
def test_a_mistake_is_named_once_and_changes_nothing(serve, cause):
    served = serve()
    client, other, targets = served.connect(), served.connect(), served.endpoint.live.targets.copy()
    client.send(MISTAKES[cause])
    [error] = errors(client)
    assert cause in error
    assert any(cause in line for line in served.log)
    assert list(served.endpoint.live.targets) == list(targets)
    other.subscribe("joint_states")
    assert tick(other)[0] == pytest.approx(0.02)
    assert errors(other) == []


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"GET / HTTP/1.1\r\n\r\n", "malformed: its name would be 542,393,671 bytes"),
        (frame("image", b"")[:-4] + b"\xff" * 4 + bytes(500_000), "'image' is too large"),
    ],
    ids=["malformed", "oversized"],
)
def test_a_broken_stream_is_told_why_before_it_is_closed(serve, data, cause):
    served = serve()
    client, other = served.connect(), served.connect()
    other.subscribe("joint_states")
    client.send(data)
    assert cause in client.next("__error")["text"]
    with pytest.raises(EOFError):
        client.read()
    assert tick(other)[0] == pytest.approx(0.02)


@pytest.mark.parametrize("paused", [False, True], ids=["running", "lock-step"])
def test_every_client_hears_of_a_divergence_and_sees_the_last_good_state(serve, paused):
    served = serve(asim.load("double_pendulum"), paused=paused)
    commander, watcher, live = served.connect(), served.connect(), served.endpoint.live
    watcher.subscribe("joint_states")
    watcher.settle()
    shove = Writer().header(live.model.link_names[-1]).put("d", 1e9, 0, 1e9, 0, 0, 0)
    commander.publish("link_wrench_world", shove.payload())
    if paused:
        assert commander.call(STEP)[0].get("?") == (False,)
    *_, (_, state), (_, error) = watcher.until("__error")
    found = re.search(r"diverged at (\S+) s, where '(\w+)'.*shorter dt.*paused", error["text"])
    stamp, positions = joint_state(state)
    assert stamp == pytest.approx(float(found[1]), abs=1e-9)
    assert found[2] in positions
    assert (live.paused, list(positions.values())) == (True, list(live.positions))
    commander.call("articulated_sim/reset")
    assert commander.call(STEP)[0].get("?") == (True,)


def test_a_flooding_client_is_told_and_slowed_and_its_last_command_counts(serve, monkeypatch):
    monkeypatch.setattr(intake, "MOST_RATE", 50)  # which any machine exceeds
    served = serve(paused=False)
    client, live = served.connect(), served.endpoint.live
    client.send(b"".join(frame("joint_commands", joint_command(elbow=n / 100)) for n in range(31)))
    [error] = errors(client)
    assert "Commands come too fast" in error
    assert served.log == [error]
    assert live.targets[live.model.dof_index("elbow")] == 0.3
