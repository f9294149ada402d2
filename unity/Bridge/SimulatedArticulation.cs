using System.Collections.Generic;
using System.Linq;
using ArticulatedSim.Core;
using RosMessageTypes.Sensor;
using RosMessageTypes.Std;
using RosMessageTypes.Tf2;
using Unity.Robotics.ROSTCPConnector;
using UnityEngine;
using Numerics = System.Numerics;

namespace ArticulatedSim
{
    /// <summary>
    /// Hands the articulation at or below this GameObject to the simulator. Its ArticulationBody
    /// components are switched off, and its transforms follow joint_states and /body_poses.
    /// </summary>
    [DisallowMultipleComponent]
    public sealed class SimulatedArticulation : MonoBehaviour
    {
        const int MostStepsAhead = 8; // the connector's queues hold 10

        [Tooltip("The simulator's namespace, such as /left. Empty for none.")]
        public string rosNamespace = "";

        [Tooltip("Ask for one tick in each FixedUpdate. Start the bridge with --lock-step.")]
        public bool lockStep;

        [Tooltip("Send a drive's targets and gains whenever a script or the inspector changes them.")]
        public bool sendDriveTargets = true;

        readonly Dictionary<string, double> positions = new Dictionary<string, double>();
        readonly Commands commands = new Commands(), gains = new Commands();
        readonly Dictionary<string, ArticulationDrive> drives = new Dictionary<string, ArticulationDrive>();
        readonly Dictionary<ArticulationBody, JointAxis[]> axes = new Dictionary<ArticulationBody, JointAxis[]>();
        ROSConnection ros;
        SceneReader scene;
        int stepsAhead;
        bool moved, namesChecked, failing;

        /// <summary>The newest joint positions by name, in rad or m.</summary>
        public IReadOnlyDictionary<string, double> Positions => positions;

        /// <summary>Drive a joint to a position in rad or m. It is sent in the next FixedUpdate.</summary>
        public void SetTarget(string joint, double position) => commands.Set(joint, position, double.NaN, double.NaN);

        /// <summary>Drive a joint at a velocity in rad/s or m/s. It is sent in the next FixedUpdate.</summary>
        public void SetTargetVelocity(string joint, double velocity) => commands.Set(joint, double.NaN, velocity, double.NaN);

        void Start()
        {
            scene = new SceneReader(transform);
            foreach (var body in Enumerable.Reverse(scene.Bodies))
            {
                axes[body] = Kinematics.Axes(scene.Records[body]);
                foreach (var axis in axes[body])
                    drives[axis.Name] = new ArticulationDrive { forceLimit = Drive(body, axis).forceLimit }; // so what is set already is news
                body.enabled = false;
            }

            ros = ROSConnection.GetOrCreateInstance();
            ros.Subscribe<JointStateMsg>(Name("joint_states"), OnJointStates);
            if (scene.Records.Values.Any(record => record.IsRoot && !record.immovable))
                ros.Subscribe<TFMessageMsg>("/body_poses", OnBodyPoses);
            ros.RegisterPublisher<JointStateMsg>(Name("joint_commands"));
            ros.RegisterPublisher<JointStateMsg>(Name("joint_gains"));
            ros.RegisterRosService<TriggerRequest, TriggerResponse>(Name("articulated_sim/step"));
        }

        void FixedUpdate()
        {
            if (sendDriveTargets)
                CollectDriveTargets();
            if (ros.HasConnectionError)
            {
                stepsAhead = 0; // their responses will never come
                gains.Repeat(); // the simulator may be a new one
                commands.Repeat();
                return;
            }
            gains.Send(ros, Name("joint_gains"));
            commands.Send(ros, Name("joint_commands"));
            if (lockStep && stepsAhead < MostStepsAhead)
            {
                stepsAhead++;
                ros.SendServiceMessage<TriggerResponse>(Name("articulated_sim/step"), new TriggerRequest(), OnStepped);
            }
        }

        void LateUpdate()
        {
            if (!moved)
                return;
            moved = false;
            foreach (var body in scene.Bodies)
            {
                var parent = scene.Owner(body.transform.parent);
                if (parent != null)
                    Put(body, parent.transform.WorldFrame() * Kinematics.Place(scene.Records[body], positions));
            }
        }

        void CollectDriveTargets()
        {
            foreach (var body in scene.Bodies)
            {
                foreach (var axis in axes[body])
                {
                    ArticulationDrive now = Drive(body, axis), before = drives[axis.Name];
                    drives[axis.Name] = now;
                    var hasGains = now.stiffness > 0 || now.damping > 0;
                    var usesGains = now.driveType == ArticulationDriveType.Force || now.driveType == ArticulationDriveType.Acceleration;
                    var retuned = now.stiffness != before.stiffness || now.damping != before.damping;
                    var tuned = usesGains && (hasGains || retuned);
                    if ((retuned && usesGains) || now.forceLimit != before.forceLimit)
                        gains.Set(axis.Name, tuned ? now.stiffness : double.NaN, tuned ? now.damping : double.NaN, Mathf.Min(now.forceLimit, float.MaxValue));
                    if (!retuned && now.target == before.target && now.targetVelocity == before.targetVelocity && now.driveType == before.driveType)
                        continue;
                    // A drive with no gains has the simulator's own, and goes by what the script has changed.
                    var byVelocity = !usesGains ? now.driveType == ArticulationDriveType.Velocity
                        : hasGains ? now.stiffness == 0 : now.targetVelocity != before.targetVelocity && now.target == before.target;
                    var moves = byVelocity || (usesGains && now.targetVelocity != 0);
                    commands.Set(axis.Name, byVelocity ? double.NaN : axis.Unit * now.target, moves ? axis.Unit * now.targetVelocity : double.NaN, double.NaN);
                }
            }
        }

        void OnJointStates(JointStateMsg state)
        {
            for (var i = 0; i < state.name.Length && i < state.position.Length; i++)
                positions[state.name[i]] = state.position[i];
            moved = true;
            if (namesChecked)
                return;
            namesChecked = true;
            var unknown = drives.Keys.Except(state.name).ToArray();
            if (unknown.Length > 0)
                Debug.LogWarning($"The simulator has no joints named {string.Join(", ", unknown)}. Name them in JointExtras components.", this);
        }

        void OnBodyPoses(TFMessageMsg message)
        {
            if (this == null) // the connector can only drop all of a topic's subscribers at once
                return;
            foreach (var body in scene.Bodies.Where(body => scene.Records[body].IsRoot))
            {
                var name = scene.Records[body].name;
                var own = message.transforms.FirstOrDefault(each => each.child_frame_id == Name(name).Substring(1))
                    ?? message.transforms.FirstOrDefault(each => each.child_frame_id == name);
                if (own == null)
                    continue;
                var p = own.transform.translation;
                var q = own.transform.rotation;
                Put(body, Handedness.FrameToUnity(new Frame(
                    new Numerics.Vector3((float)p.x, (float)p.y, (float)p.z),
                    new Numerics.Quaternion((float)q.x, (float)q.y, (float)q.z, (float)q.w))));
            }
        }

        void OnStepped(TriggerResponse response)
        {
            stepsAhead = Mathf.Max(stepsAhead - 1, 0);
            if (!response.success && !failing)
                Debug.LogError($"The simulator did not step. {response.message}");
            failing = !response.success;
        }

        string Name(string relative) => $"/{rosNamespace.Trim('/')}/{relative}".Replace("//", "/");

        static ArticulationDrive Drive(ArticulationBody body, JointAxis axis) =>
            axis.Direction == Direction.X ? body.xDrive : axis.Direction == Direction.Y ? body.yDrive : body.zDrive;

        static void Put(ArticulationBody body, Frame world) =>
            body.transform.SetPositionAndRotation(world.Position.ToEngine(), world.Rotation.ToEngine());

        /// <summary>The three numbers of a JointState that stand for each joint; NaN is none.</summary>
        sealed class Commands
        {
            readonly Dictionary<string, double[]> standing = new Dictionary<string, double[]>();
            readonly HashSet<string> unsent = new HashSet<string>();

            public void Set(string joint, params double[] values)
            {
                standing[joint] = values;
                unsent.Add(joint);
            }

            public void Repeat() => unsent.UnionWith(standing.Keys);

            public void Send(ROSConnection ros, string topic)
            {
                if (unsent.Count == 0)
                    return;
                var names = unsent.ToArray();
                unsent.Clear();
                ros.Publish(topic, new JointStateMsg { name = names, position = Column(names, 0), velocity = Column(names, 1), effort = Column(names, 2) });
            }

            double[] Column(string[] names, int index) => names.Select(name => standing[name][index]).ToArray();
        }
    }
}
