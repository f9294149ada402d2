using System.Collections.Generic;
using System.Numerics;

// The objects of Unity JSON. A field has the name, the unit and the default of its key, which are
// those of Unity's scripting API; null is a key that is left out.
namespace ArticulatedSim.Core
{
    public enum JointKind { FixedJoint, PrismaticJoint, RevoluteJoint, SphericalJoint }

    public enum AxisLock { LockedMotion, LimitedMotion, FreeMotion }

    public enum DriveKind { Force, Acceleration, Target, Velocity }

    public enum CombineKind { Average, Multiply, Minimum, Maximum }

    public enum Direction { X, Y, Z }

    public sealed class BodyRecord
    {
        public string name;
        public string parent;
        public bool immovable;
        public Vector3 localPosition;
        public Quaternion localRotation = Quaternion.Identity;
        public Vector3 localScale = Vector3.One;

        public float mass = 1;
        public bool? automaticCenterOfMass;
        public Vector3? centerOfMass;
        public bool? automaticInertiaTensor;
        public Vector3? inertiaTensor;
        public Quaternion? inertiaTensorRotation;
        public bool useGravity = true;
        public float linearDamping = 0.05f;
        public float angularDamping = 0.05f;

        public string jointName;
        public JointKind jointType;
        public Vector3 anchorPosition;
        public Quaternion anchorRotation = Quaternion.Identity;
        public bool? matchAnchors;
        public Vector3? parentAnchorPosition;
        public Quaternion? parentAnchorRotation;
        public AxisLock? linearLockX, linearLockY, linearLockZ;
        public AxisLock? twistLock, swingYLock, swingZLock;
        public DriveRecord xDrive, yDrive, zDrive;
        public float jointFriction = 0.05f;
        public float? maxJointVelocity;
        public float[] jointPosition;
        public float[] jointVelocity;
        public MimicRecord mimic;

        public List<ShapeRecord> colliders;
        public List<ShapeRecord> visuals;

        public bool IsRoot => string.IsNullOrEmpty(parent);

        public bool HasOwnCenter => !(automaticCenterOfMass ?? centerOfMass == null);

        public bool HasOwnTensor => !(automaticInertiaTensor ?? inertiaTensor == null);

        /// <summary>Whether the parent anchor follows from the body's place, where it has one.</summary>
        public bool AnchorsMatch => matchAnchors ?? (
            (parentAnchorPosition == null && parentAnchorRotation == null)
            || localPosition != Vector3.Zero || !localRotation.IsIdentity);
    }

    /// <summary>Limits and targets are in degrees or metres; gains are per radian or metre.</summary>
    public sealed class DriveRecord
    {
        public float lowerLimit, upperLimit;
        public float stiffness, damping;
        public float forceLimit = float.MaxValue;
        public float target, targetVelocity;
        public DriveKind driveType;
    }

    [System.Serializable]
    public sealed class MimicRecord
    {
        public string joint;
        public float multiplier = 1;
        public float offset;
    }

    public sealed class ShapeRecord
    {
        public const string Box = "box", Sphere = "sphere", Capsule = "capsule";
        public const string Cylinder = "cylinder", Mesh = "mesh";

        public string type;
        public string name;
        public Vector3 center;
        public Quaternion rotation = Quaternion.Identity;
        public Vector3? size;
        public float? radius, height;
        public Direction? direction;
        public string mesh;
        public Vector3? scale;
        public Rgba? color;
        public bool? convex;
        public MaterialRecord material;
    }

    /// <summary>A collider's physics material.</summary>
    public sealed class MaterialRecord
    {
        public float? staticFriction, dynamicFriction;
        public float bounciness;
        public CombineKind frictionCombine, bounceCombine;
    }

    public struct Rgba
    {
        public float r, g, b, a;
    }
}
