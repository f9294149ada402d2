"""Controllers and drives, through the socket."""

import pytest
from runtime.topics.listening import codec
from runtime.topics.test_controllers import ARM, plan

import articulated_sim as asim
from articulated_sim.runtime.loading import read_robot
from benchmarks.support.unity_client import Writer, system_frame


def publish(client, topic, kind, **fields):
    client.send(system_frame("__publish", topic=topic, message_name=kind.replace("/msg", "")))
    client.publish(topic, codec().encode(kind, fields))


def tick(client, count):
    for _ in range(count):
        _, before = client.call("articulated_sim/step")
        assert "__error" not in dict(before)


def test_a_controllers_file_is_obeyed_and_switched(serve, tmp_path):
    (path := tmp_path / "controllers.yaml").write_text(ARM)
    served = serve(robot=read_robot("arm", controllers_files=[path]), steps_per_call=500)
    client, live = served.connect(), served.endpoint.live
    trajectory = plan(1, shoulder_pan=0.5, elbow=0.2)
    publish(client, "arm/joint_trajectory", "trajectory_msgs/msg/JointTrajectory", **trajectory)
    publish(client, "hand/commands", "std_msgs/msg/Float64MultiArray", data=[0.02])
    tick(client, 3)
    request = Writer().texts(["jog"]).texts(["arm"]).put("i", 2).put("?", False).put("i", 0, 0)
    response, _ = client.call("controller_manager/switch_controller", request.payload())
    assert response.get("?") == (True,)
    publish(client, "jog/commands", "std_msgs/msg/Float64MultiArray", data=[0.1])
    tick(client, 2)
    reached = [
        live.positions[live.model.dof_index(x)] for x in ("shoulder_pan", "elbow", "gripper")
    ]
    assert reached == pytest.approx([0.5, 0.3, 0.02], abs=2e-3)


def test_cmd_vel_takes_both_kinds_of_twist_and_no_markers_are_offered(serve):
    served = serve(asim.with_drives(asim.load("rover")), steps_per_call=450)
    client, live = served.connect(), served.endpoint.live
    publish(client, "cmd_vel", "geometry_msgs/msg/TwistStamped", twist={"linear": {"x": 0.2}})
    tick(client, 1)
    assert live.velocities[0] == pytest.approx(0.2, abs=0.005)
    publish(client, "cmd_vel", "geometry_msgs/msg/Twist", linear={"x": 0.1})
    tick(client, 1)
    assert live.velocities[0] == pytest.approx(0.1, abs=0.005)
    client.send(system_frame("__topic_list"))
    topics = client.next("__topic_list")["topics"]
    assert "/body_poses" in topics
    assert "/contact_markers" not in topics  # the connector would misread them
