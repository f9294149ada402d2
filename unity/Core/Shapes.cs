using System;
using System.IO;
using System.Numerics;

namespace ArticulatedSim.Core
{
    /// <summary>
    /// Between a shape and a scaled GameObject. Unity's primitives are 1 m across, and its capsule
    /// and cylinder are 2 m long, along Y.
    /// </summary>
    public static class Shapes
    {
        static readonly Quaternion[] FromY =
        {
            Frame.Euler(new Vector3(0, 0, 90)), Quaternion.Identity, Frame.Euler(new Vector3(90, 0, 0)),
        };

        /// <summary>Where, in its body, the primitive or mesh goes that makes this shape.</summary>
        public static Frame PrimitiveFrame(ShapeRecord shape) =>
            new Frame(shape.center, shape.rotation * FromY[(int)(shape.direction ?? Direction.Y)]);

        /// <summary>The scale of the primitive or mesh that makes this shape.</summary>
        public static Vector3 PrimitiveScale(ShapeRecord shape)
        {
            var width = 2 * (shape.radius ?? 0.5f);
            switch (shape.type)
            {
                case ShapeRecord.Box: return shape.size ?? Vector3.One;
                case ShapeRecord.Mesh: return shape.scale ?? Vector3.One;
                case ShapeRecord.Sphere: return new Vector3(width);
                case ShapeRecord.Capsule:
                case ShapeRecord.Cylinder: return new Vector3(width, (shape.height ?? 2) / 2, width);
                default:
                    throw new InvalidDataException(
                        $"A shape has the type '{shape.type}'. Give box, sphere, capsule, cylinder or mesh.");
            }
        }

        /// <summary>
        /// The same shape in its body's frame with no scale, given the frame and the scale of the
        /// GameObject whose axes it has. A radius takes the largest scale across it, as colliders do.
        /// </summary>
        public static ShapeRecord Baked(ShapeRecord shape, Frame frame, Vector3 scale)
        {
            var baked = new ShapeRecord
            {
                type = shape.type, name = shape.name, mesh = shape.mesh, color = shape.color,
                convex = shape.convex, material = shape.material,
                center = frame * (shape.center * scale), rotation = frame.Rotation,
            };
            var stretch = Vector3.Abs(scale);
            float[] along = { stretch.X, stretch.Y, stretch.Z };
            var axis = (int)(shape.direction ?? Direction.Y);
            var across = Math.Max(along[(axis + 1) % 3], along[(axis + 2) % 3]);
            switch (shape.type)
            {
                case ShapeRecord.Mesh:
                    baked.scale = PrimitiveScale(shape) * scale;
                    break;
                case ShapeRecord.Box:
                    baked.size = Vector3.Abs(PrimitiveScale(shape) * scale);
                    break;
                case ShapeRecord.Sphere:
                    baked.radius = (shape.radius ?? 0.5f) * Math.Max(across, along[axis]);
                    break;
                default:
                    baked.radius = (shape.radius ?? 0.5f) * across;
                    baked.height = (shape.height ?? 2) * along[axis];
                    baked.direction = (Direction)axis;
                    break;
            }
            return baked;
        }
    }
}
