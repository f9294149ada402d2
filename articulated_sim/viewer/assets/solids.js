// Makes the recipes of scene/solids.py into three.js objects, for a page.

function make(recipe) {
  if (!recipe.kind) return recipe;
  const made = new THREE[recipe.kind](...recipe.arguments.map(make));
  for (const [name, value] of Object.entries(recipe.properties)) {
    if (name === "attributes") addAttributes(made, value);
    else if (Array.isArray(value)) made[name].fromArray(value);
    else made[name] = typeof value === "string" ? THREE[value] : make(value);
  }
  return made;
}

function addAttributes(geometry, { index, ...vectors }) {
  geometry.setIndex(new THREE.BufferAttribute(index.arguments[0], 1));
  for (const [name, { arguments: [array], properties }] of Object.entries(vectors))
    geometry.addAttribute(name, new THREE.BufferAttribute(array, 3, properties.normalized));
}

// Returns the scene's rig, and a function that draws it on the canvas.
function buildScene(canvas, { gamma, stage, lights, meshes, rows, ...recipes }) {
  const [camera, floor] = [recipes.camera, recipes.floor].map(make);
  const rig = new Rig(camera);
  rig.frame(stage);
  rig.solids = meshes.map((mesh, index) => [make(mesh), rows[index]]);
  const world = new THREE.Scene().add(floor, ...lights.map(make));
  for (const [mesh] of rig.solids) world.add(mesh);

  const renderer = new THREE.WebGLRenderer({ canvas, alpha: true, preserveDrawingBuffer: true });
  Object.assign(renderer, { gammaOutput: true, gammaFactor: gamma });
  Object.assign(renderer.shadowMap, { enabled: true, type: THREE.PCFSoftShadowMap });

  function draw(quality) {
    const { clientWidth: width, clientHeight: height } = canvas;
    const size = renderer.getSize();
    if (size.width !== width || size.height !== height) renderer.setSize(width, height, false);
    rig.arrange(width / height, floor, quality.prepare(renderer));
    renderer.render(world, camera);
  }
  return { rig, draw };
}
