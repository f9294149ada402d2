// Plays a scene of two machines with SimulatedArticulation, for test_component.py.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using ArticulatedSim;
using Newtonsoft.Json;
using RosMessageTypes.Tf2;
using Unity.Robotics.ROSTCPConnector;
using UnityEngine;

static class Play
{
    static readonly ROSConnection Ros = ROSConnection.GetOrCreateInstance();
    static readonly Dictionary<string, object> Seen = new Dictionary<string, object>();

    static void Main()
    {
        var top = new GameObject("scene");
        ArticulationBody rover = Body("chassis", top), box = Body("box", top);
        ArticulationBody left = Body("left_wheel", rover.gameObject), right = Body("right_wheel", rover.gameObject);
        var part = top.AddComponent<SimulatedArticulation>();

        left.xDrive.target = 30;
        Call(part, "Start");
        Tick(part, "before Start");
        Tick(part, "idle");
        left.xDrive = right.xDrive = new ArticulationDrive { damping = 10, forceLimit = 5, targetVelocity = 180 };
        Tick(part, "wheels");
        Ros.HasConnectionError = true;
        Tick(part, "disconnected");
        Ros.HasConnectionError = false;
        Tick(part, "reconnected");

        var poses = new TFMessageMsg { transforms = new[] { At("box", 2), At("other", 3), At("chassis", 1) } };
        ((Action<TFMessageMsg>)Ros.Subscribers["/body_poses"])(poses);
        Seen["ahead"] = new[] { rover.transform.position.z, box.transform.position.z };
        Console.Write(JsonConvert.SerializeObject(Seen));
    }

    static ArticulationBody Body(string name, GameObject parent)
    {
        var made = new GameObject(name);
        made.transform.parent = parent.transform;
        parent.transform.kids.Add(made.transform);
        var body = made.AddComponent<ArticulationBody>();
        body.jointType = ArticulationJointType.RevoluteJoint;
        return body;
    }

    static TransformStampedMsg At(string name, double x) => new TransformStampedMsg
    {
        child_frame_id = name,
        transform = new TransformMsg { translation = new Numbers { x = x }, rotation = new Numbers { w = 1 } },
    };

    static void Tick(object part, string label)
    {
        Call(part, "FixedUpdate");
        Seen[label] = Ros.Sent.ToDictionary(x => x.Key, x => x.Value);
        Ros.Sent.Clear();
    }

    static void Call(object part, string method) =>
        part.GetType().GetMethod(method, BindingFlags.Instance | BindingFlags.NonPublic).Invoke(part, null);
}
