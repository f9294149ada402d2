using ArticulatedSim.Core;
using UnityEngine;
using Numerics = System.Numerics;

namespace ArticulatedSim
{
    /// <summary>The same values in the engine's types and in the records'. No axis or unit changes.</summary>
    public static class EngineTypes
    {
        public static Numerics.Vector3 ToRecord(this Vector3 v) => new Numerics.Vector3(v.x, v.y, v.z);

        public static Vector3 ToEngine(this Numerics.Vector3 v) => new Vector3(v.X, v.Y, v.Z);

        public static Numerics.Quaternion ToRecord(this Quaternion q) => new Numerics.Quaternion(q.x, q.y, q.z, q.w);

        public static Quaternion ToEngine(this Numerics.Quaternion q) => new Quaternion(q.X, q.Y, q.Z, q.W);

        public static T SameName<T>(this System.Enum value) => (T)System.Enum.Parse(typeof(T), value.ToString());

        public static Frame WorldFrame(this Transform transform) =>
            new Frame(transform.position.ToRecord(), transform.rotation.ToRecord());

        public static DriveRecord ToRecord(this ArticulationDrive drive) => new DriveRecord
        {
            lowerLimit = drive.lowerLimit, upperLimit = drive.upperLimit,
            stiffness = drive.stiffness, damping = drive.damping,
            forceLimit = Mathf.Min(drive.forceLimit, float.MaxValue),
            target = drive.target, targetVelocity = drive.targetVelocity,
            driveType = (DriveKind)drive.driveType,
        };

        public static ArticulationDrive ToEngine(this DriveRecord drive) => new ArticulationDrive
        {
            lowerLimit = drive.lowerLimit, upperLimit = drive.upperLimit,
            stiffness = drive.stiffness, damping = drive.damping, forceLimit = drive.forceLimit,
            target = drive.target, targetVelocity = drive.targetVelocity,
            driveType = (ArticulationDriveType)drive.driveType,
        };
    }
}
