// How a solid is drawn in this frame: glowing if a mark tints it, and as a draft while software
// draws a moving picture. A draft is lit at its vertices, and has no triangle smaller than a pixel.

const looks = new WeakMap();

// Returns a mesh's own geometry and material, with what has been made of them.
function lookOf(mesh) {
  const { geometry, material, receiveShadow } = mesh;
  if (!looks.has(mesh)) looks.set(mesh, { geometry, material, receiveShadow, drafts: new Map() });
  return looks.get(mesh);
}

// `cell` is the size of a draft's finest detail [m], or 0 for no draft.
function dress(mesh, tint, cell, Lambert) {
  const look = lookOf(mesh);
  let { material, geometry } = look;
  if (cell) {
    const { vertexColors, side, map, opacity, transparent, depthWrite, polygonOffset } = material;
    material = look.plain ??= new Lambert({
      ...{ vertexColors, side, map, opacity, transparent, depthWrite, polygonOffset },
      ...{ polygonOffsetFactor: -1, polygonOffsetUnits: -1 },
    });
    if (!look.drafts.has(cell)) look.drafts.set(cell, clustered(geometry, cell));
    geometry = look.drafts.get(cell);
  }
  if (tint) {
    const own = material;
    material = look[cell ? "plainGlow" : "glow"] ??= own.clone();
    material.color.set(tint).lerp(own.color, 0.2).multiplyScalar(0.7);
    material.emissive.set(tint).convertGammaToLinear().multiplyScalar(0.24);
  }
  Object.assign(mesh, { geometry, material, receiveShadow: look.receiveShadow && !cell });
}

const FEW_TRIANGLES = 300;

// Moves the vertices in each cell of a grid to one place, and drops the triangles that collapse.
function clustered(geometry, cell) {
  const [{ position, ...others }, faces] = [geometry.attributes, geometry.index.array];
  if (faces.length < 3 * FEW_TRIANGLES) return geometry;
  const [points, firsts] = [position.array.slice(), new Map()];
  const leader = new Uint32Array(position.count);
  for (let vertex = 0; vertex < leader.length; vertex++) {
    let key = 0;
    for (let i = 0; i < 3; i++) key = key * 65536 + (Math.round(points[3 * vertex + i] / cell) & 65535);
    if (!firsts.has(key)) firsts.set(key, vertex);
    leader[vertex] = firsts.get(key);
    points.copyWithin(3 * vertex, 3 * leader[vertex], 3 * leader[vertex] + 3);
  }
  const kept = [];
  for (let i = 0; i < faces.length; i += 3) {
    const [a, b, c] = [leader[faces[i]], leader[faces[i + 1]], leader[faces[i + 2]]];
    if (a !== b && b !== c && c !== a) kept.push(faces[i], faces[i + 1], faces[i + 2]);
  }
  const draft = new geometry.constructor();
  draft.setIndex(new position.constructor(new Uint32Array(kept), 1));
  draft.addAttribute("position", new position.constructor(points, 3));
  for (const [name, attribute] of Object.entries(others)) draft.addAttribute(name, attribute);
  return draft;
}
