// What a ray hits. pythreejs's own Picker answers through the kernel, too late to start a drag.

// Returns the row, position and normal of the nearest surface on the ray, or null.
function pick(rig, ray) {
  let nearest = null;
  for (const [mesh, row] of rig.solids) {
    if (!mesh.parent?.visible || !mesh.castShadow) continue;
    const back = rig.rotation(row).conjugate();
    const origin = ray.origin
      .clone()
      .sub(rig.vector(rig.rows, 7 * row))
      .applyQuaternion(back);
    const direction = ray.direction.clone().applyQuaternion(back);
    const hit = pickTriangle(rig, lookOf(mesh).geometry, origin, direction);
    if (hit && !(nearest?.distance < hit.distance)) nearest = { ...hit, row, mesh };
  }
  if (!nearest) return null;
  const position = ray.origin.clone().addScaledVector(ray.direction, nearest.distance);
  return {
    row: nearest.row,
    fixed: nearest.mesh.name === "fixed",
    position,
    normal: nearest.normal.applyQuaternion(rig.rotation(nearest.row)),
  };
}

// The method of Möller and Trumbore, on the triangles of a geometry whose sphere the ray meets.
function pickTriangle(rig, geometry, origin, direction) {
  if (!geometry.boundingSphere) geometry.computeBoundingSphere();
  const { center, radius } = geometry.boundingSphere;
  if (center.clone().sub(origin).cross(direction).length() > radius) return null;
  const [vertices, faces] = [geometry.attributes.position.array, geometry.index.array];
  const [corner, first, second, normal, across] = Array.from({ length: 5 }, () => rig.vector());
  let hit = null;
  for (let i = 0; i < faces.length; i += 3) {
    corner.fromArray(vertices, 3 * faces[i]);
    first.fromArray(vertices, 3 * faces[i + 1]).sub(corner);
    second.fromArray(vertices, 3 * faces[i + 2]).sub(corner);
    const facing = direction.dot(normal.crossVectors(first, second));
    across.crossVectors(corner.sub(origin), direction);
    const [u, v] = [second.dot(across) / facing, -first.dot(across) / facing];
    const distance = corner.dot(normal) / facing;
    if (u >= 0 && v >= 0 && u + v <= 1 && distance > 0 && !(hit?.distance < distance)) {
      hit = { distance, normal: normal.clone().normalize() };
    }
  }
  return hit;
}
