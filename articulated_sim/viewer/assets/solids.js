// Makes the recipes of scene/solids.py into three.js objects, for a page.

// `textures` are those that recipes name by number.
function make(recipe, textures) {
  if (!recipe.kind) return recipe;
  const part = (value) => make(value, textures);
  const made =
    recipe.kind === "ImageTexture"
      ? textures[recipe.arguments[0]]
      : new THREE[recipe.kind](...recipe.arguments.map(part));
  for (const [name, value] of Object.entries(recipe.properties)) {
    if (name === "attributes") addAttributes(made, value);
    else if (Array.isArray(value)) made[name].fromArray(value);
    else made[name] = typeof value === "string" ? (THREE[value] ?? value) : part(value);
  }
  return made;
}

function addAttributes(geometry, { index, ...vectors }) {
  geometry.setIndex(new THREE.BufferAttribute(index.arguments[0], 1));
  for (const [name, { arguments: [array], properties }] of Object.entries(vectors))
    geometry.addAttribute(
      name,
      new THREE.BufferAttribute(array, name === "uv" ? 2 : 3, properties.normalized),
    );
}

// Returns the scene's rig, and a function that draws it on the canvas.
function buildScene(canvas, { gamma, stage, images, meshes, rows, ...recipes }, redraw) {
  const textures = images.map((image) => new THREE.TextureLoader().load(image, redraw));
  const [camera, floor, ...lights] = [recipes.camera, recipes.floor, ...recipes.lights].map(
    (recipe) => make(recipe),
  );
  const rig = new Rig(camera);
  rig.frame(stage);
  rig.solids = meshes.map((mesh, index) => [make(mesh, textures), rows[index]]);
  const world = new THREE.Scene().add(floor, ...lights);
  for (const [mesh] of rig.solids) world.add(mesh);

  const renderer = new THREE.WebGLRenderer({ canvas, alpha: true, preserveDrawingBuffer: true });
  Object.assign(renderer, { gammaOutput: true, gammaFactor: gamma });
  Object.assign(renderer.shadowMap, { enabled: true, type: THREE.PCFSoftShadowMap });

  function draw(quality, marks) {
    const { clientWidth: width, clientHeight: height } = canvas;
    const size = renderer.getSize();
    if (size.width !== width || size.height !== height) renderer.setSize(width, height, false);
    rig.arrange(width, height, floor, quality.prepare(renderer), marks);
    renderer.render(world, camera);
  }
  return { rig, draw };
}
