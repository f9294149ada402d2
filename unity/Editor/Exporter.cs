using System.Collections.Generic;
using System.IO;
using System.Linq;
using ArticulatedSim.Core;
using UnityEngine;

namespace ArticulatedSim.Editor
{
    /// <summary>Writes an articulation as Unity JSON, with its meshes as OBJ files in a folder beside it.</summary>
    public sealed class Exporter
    {
        static readonly Dictionary<string, string> BuiltInMeshes = new Dictionary<string, string>
        {
            { "Cube", ShapeRecord.Box }, { "Sphere", ShapeRecord.Sphere },
            { "Capsule", ShapeRecord.Capsule }, { "Cylinder", ShapeRecord.Cylinder },
        };

        readonly SceneReader scene;
        readonly string path;
        readonly Dictionary<Mesh, string> written = new Dictionary<Mesh, string>();

        Exporter(Transform top, string path)
        {
            scene = new SceneReader(top);
            this.path = Path.GetFullPath(path);
        }

        /// <param name="top">A GameObject at or above the root body.</param>
        public static void Export(Transform top, string path) => new Exporter(top, path).Write(top);

        void Write(Transform top)
        {
            if (scene.Bodies.Length == 0)
                throw new InvalidDataException($"'{top.name}' has no enabled ArticulationBody. Select one that has.");
            var renderers = top.GetComponentsInChildren<MeshRenderer>().Where(r => r.enabled).ToArray();
            foreach (var record in scene.Records.Values)
            {
                record.colliders = new List<ShapeRecord>();
                record.visuals = renderers.Length > 0 ? new List<ShapeRecord>() : null; // null draws the colliders
            }
            foreach (var collider in top.GetComponentsInChildren<Collider>().Where(c => c.enabled && !c.isTrigger))
                Add(collider, () => WithMaterial(FromCollider(collider), collider), body => body.colliders);
            foreach (var renderer in renderers)
                Add(renderer, () => FromRenderer(renderer), body => body.visuals);
            foreach (var joint in top.GetComponentsInChildren<Joint>())
                Debug.LogWarning($"The {joint.GetType().Name} on '{joint.name}' is left out. Load the prefab or scene file to keep it.", joint);

            var document = new Document
            {
                name = top.name,
                gravity = Physics.gravity.ToRecord(),
                bodies = scene.Bodies.Select(body => scene.Records[body]).ToList(),
            };
            WriteWhole(path, document.ToJson());
        }

        void Add(Component part, System.Func<ShapeRecord> read, System.Func<BodyRecord, List<ShapeRecord>> list)
        {
            var body = scene.Owner(part.transform);
            if (body == null)
                return;
            var shape = read();
            if (shape == null)
            {
                Debug.LogWarning($"The {part.GetType().Name} on '{part.name}' has no shape that can be exported.", part);
                return;
            }
            var frame = body.transform.WorldFrame().Inverse * part.transform.WorldFrame();
            list(scene.Records[body]).Add(Shapes.Baked(shape, frame, part.transform.lossyScale.ToRecord()));
        }

        ShapeRecord FromCollider(Collider collider)
        {
            if (collider is BoxCollider box)
                return new ShapeRecord { type = ShapeRecord.Box, center = box.center.ToRecord(), size = box.size.ToRecord() };
            if (collider is SphereCollider ball)
                return new ShapeRecord { type = ShapeRecord.Sphere, center = ball.center.ToRecord(), radius = ball.radius };
            if (collider is CapsuleCollider capsule)
            {
                return new ShapeRecord
                {
                    type = ShapeRecord.Capsule, center = capsule.center.ToRecord(),
                    radius = capsule.radius, height = capsule.height, direction = (Direction)capsule.direction,
                };
            }
            return collider is MeshCollider hull ? FromMesh(hull.sharedMesh) : null;
        }

        static ShapeRecord WithMaterial(ShapeRecord shape, Collider collider)
        {
            if (shape != null && collider is MeshCollider hull && hull.convex)
                shape.convex = true;
            var material = collider.sharedMaterial;
            if (shape != null && material != null)
            {
                shape.material = new MaterialRecord
                {
                    staticFriction = material.staticFriction, dynamicFriction = material.dynamicFriction,
                    bounciness = material.bounciness,
                    frictionCombine = material.frictionCombine.SameName<CombineKind>(),
                    bounceCombine = material.bounceCombine.SameName<CombineKind>(),
                };
            }
            return shape;
        }

        ShapeRecord FromRenderer(MeshRenderer renderer)
        {
            var shape = renderer.TryGetComponent(out MeshFilter filter) ? FromMesh(filter.sharedMesh) : null;
            var material = renderer.sharedMaterial;
            if (shape != null && material != null && (material.HasProperty("_Color") || material.HasProperty("_BaseColor")))
            {
                var c = material.color;
                shape.color = new Rgba { r = Mathf.Clamp01(c.r), g = Mathf.Clamp01(c.g), b = Mathf.Clamp01(c.b), a = Mathf.Clamp01(c.a) };
            }
            return shape;
        }

        ShapeRecord FromMesh(Mesh mesh)
        {
            if (mesh == null)
                return null;
            // A modelling program's mesh is often named "Cube" too.
            var builtIn = UnityEditor.AssetDatabase.GetAssetPath(mesh) == "Library/unity default resources";
            if (builtIn && BuiltInMeshes.TryGetValue(mesh.name, out var type))
                return new ShapeRecord { type = type };
            if (!written.ContainsKey(mesh))
            {
                written[mesh] = $"{Path.GetFileName(path).Split('.')[0]}_meshes/{written.Count}.obj";
                var vertices = mesh.vertices.Select(vertex => vertex.ToRecord()).ToArray();
                WriteWhole(Path.Combine(Path.GetDirectoryName(path), written[mesh]), MeshFile.ToObj(vertices, mesh.triangles));
            }
            return new ShapeRecord { type = ShapeRecord.Mesh, mesh = written[mesh] };
        }

        /// <summary>A failure leaves the old file as it was.</summary>
        static void WriteWhole(string path, string text)
        {
            Directory.CreateDirectory(Path.GetDirectoryName(path));
            var scratch = path + ".tmp";
            File.WriteAllText(scratch, text);
            if (File.Exists(path))
                File.Replace(scratch, path, null);
            else
                File.Move(scratch, path);
        }
    }
}
