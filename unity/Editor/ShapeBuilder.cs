using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using ArticulatedSim.Core;
using UnityEngine;
using Object = UnityEngine.Object;
#if !UNITY_6000_0_OR_NEWER
using PhysicsMaterial = UnityEngine.PhysicMaterial;
using PhysicsMaterialCombine = UnityEngine.PhysicMaterialCombine;
#endif

namespace ArticulatedSim.Editor
{
    /// <summary>Makes a child GameObject for each collider and each visual of a body.</summary>
    sealed class ShapeBuilder
    {
        readonly string folder;
        readonly Dictionary<string, Mesh> meshes = new Dictionary<string, Mesh>();
        readonly Dictionary<Rgba, Material> materials = new Dictionary<Rgba, Material>();

        /// <param name="folder">Where mesh paths start from.</param>
        public ShapeBuilder(string folder)
        {
            this.folder = folder;
        }

        public void Add(Transform body, BodyRecord record)
        {
            foreach (var shape in record.colliders ?? Enumerable.Empty<ShapeRecord>())
                Add(body, shape, solid: true, drawn: record.visuals == null);
            foreach (var shape in record.visuals ?? Enumerable.Empty<ShapeRecord>())
                Add(body, shape, solid: false, drawn: true);
        }

        void Add(Transform body, ShapeRecord shape, bool solid, bool drawn)
        {
            Mesh mesh;
            Vector3 scale;
            try
            {
                scale = Shapes.PrimitiveScale(shape).ToEngine();
                mesh = shape.type == ShapeRecord.Mesh ? Load(shape.mesh ?? "") : null;
            }
            catch (Exception error) when (error is IOException || error is InvalidDataException)
            {
                Debug.LogWarning($"A shape of '{body.name}' is left out. {error.Message}", body);
                return;
            }

            var part = GameObject.CreatePrimitive(Primitive(shape.type));
            part.name = shape.name ?? (solid ? "collider" : "visual");
            var frame = Shapes.PrimitiveFrame(shape);
            part.transform.SetParent(body, false);
            part.transform.localPosition = frame.Position.ToEngine();
            part.transform.localRotation = frame.Rotation.ToEngine();
            part.transform.localScale = scale;

            var filter = part.GetComponent<MeshFilter>();
            if (mesh != null)
                filter.sharedMesh = mesh;
            var needsHull = mesh != null || shape.type == ShapeRecord.Cylinder; // Unity has no cylinder collider
            if (needsHull || !solid)
                Object.DestroyImmediate(part.GetComponent<Collider>());
            if (needsHull && solid)
            {
                var hull = part.AddComponent<MeshCollider>();
                hull.convex = true;
                hull.sharedMesh = filter.sharedMesh;
            }
            if (solid && shape.material != null)
                part.GetComponent<Collider>().sharedMaterial = Surface(shape.material);

            var renderer = part.GetComponent<MeshRenderer>();
            renderer.enabled = drawn;
            if (shape.color.HasValue)
                renderer.sharedMaterial = Painted(renderer.sharedMaterial, shape.color.Value);
        }

        static PhysicsMaterial Surface(MaterialRecord record)
        {
            var material = new PhysicsMaterial
            {
                bounciness = record.bounciness,
                frictionCombine = record.frictionCombine.SameName<PhysicsMaterialCombine>(),
                bounceCombine = record.bounceCombine.SameName<PhysicsMaterialCombine>(),
            };
            material.staticFriction = record.staticFriction ?? record.dynamicFriction ?? material.staticFriction;
            material.dynamicFriction = record.dynamicFriction ?? material.staticFriction;
            return material;
        }

        static PrimitiveType Primitive(string type)
        {
            switch (type)
            {
                case ShapeRecord.Sphere: return PrimitiveType.Sphere;
                case ShapeRecord.Capsule: return PrimitiveType.Capsule;
                case ShapeRecord.Cylinder: return PrimitiveType.Cylinder;
                default: return PrimitiveType.Cube;
            }
        }

        Mesh Load(string path)
        {
            if (meshes.TryGetValue(path, out var mesh))
                return mesh;
            var corners = MeshFile.Read(Path.Combine(folder, path));
            mesh = new Mesh
            {
                name = Path.GetFileName(path),
                indexFormat = UnityEngine.Rendering.IndexFormat.UInt32,
                vertices = corners.Select(corner => corner.ToEngine()).ToArray(),
                triangles = Enumerable.Range(0, corners.Length).ToArray(),
            };
            mesh.RecalculateNormals();
            return meshes[path] = mesh;
        }

        /// <summary>A copy of the render pipeline's default material, in a colour.</summary>
        Material Painted(Material plain, Rgba c)
        {
            if (!materials.ContainsKey(c))
                materials[c] = new Material(plain) { color = new Color(c.r, c.g, c.b, c.a) };
            return materials[c];
        }
    }
}
