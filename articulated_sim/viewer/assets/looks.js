// How a solid is drawn in this frame: glowing if a mark tints it, and as a draft while software
// draws a moving picture. A draft is lit at its vertices, and leaves the smallest triangles out.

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

// Moves the vertices in each cell of a grid to one place, and drops the triangles that collapse or
// recur. Vertices there that look alike become one, unless a texture tells them apart.
function clustered(geometry, cell) {
  const [{ position, ...others }, faces] = [geometry.attributes, geometry.index.array];
  if (faces.length < 3 * FEW_TRIANGLES) return geometry;
  const [points, normals, colors] = [position.array.slice(), others.normal.array, others.color.array];
  const [leader, twin] = [new Uint32Array(position.count), new Uint32Array(position.count)];
  const first = (map, key, vertex) => map.get(key) ?? (map.set(key, vertex), vertex);
  const [cells, alike] = [new Map(), new Map()];
  for (let vertex = 0, at = 0; vertex < leader.length; vertex++, at += 3) {
    let [place, look] = [0, (colors[at] + 3 * colors[at + 1] + 5 * colors[at + 2]) % 4096];
    for (let i = at; i < at + 3; i++) {
      place = place * 65536 + (Math.round(points[i] / cell) & 65535);
      look = look * 3 + Math.round(normals[i]) + 1;
    }
    const head = (leader[vertex] = first(cells, place, vertex));
    twin[vertex] = others.uv ? vertex : first(alike, head * 27 * 4096 + look, vertex);
    points.copyWithin(at, 3 * head, 3 * head + 3);
  }
  const [kept, seen] = [[], new Set()];
  for (let i = 0; i < faces.length; i += 3) {
    const [a, b, c] = [leader[faces[i]], leader[faces[i + 1]], leader[faces[i + 2]]];
    if (a === b || b === c || c === a) continue;
    const key = `${[a, b, c].sort()} ${colors[3 * faces[i]]}`;
    if (!seen.has(key)) kept.push(twin[faces[i]], twin[faces[i + 1]], twin[faces[i + 2]]);
    seen.add(key);
  }
  const draft = new geometry.constructor();
  draft.setIndex(new position.constructor(new Uint32Array(kept), 1));
  draft.addAttribute("position", new position.constructor(points, 3));
  for (const [name, attribute] of Object.entries(others)) draft.addAttribute(name, attribute);
  return draft;
}
