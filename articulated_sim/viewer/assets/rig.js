// The camera and the placements of one scene: all the geometry between metres and pixels.
// Positions are in metres from the stage's origin; three.js gets them in the stage's radii.

const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

class Rig {
  constructor(camera) {
    this.camera = camera;
    this.rows = new Float32Array(); // position and quaternion of each link, then of the world; by tile
    this.solids = []; // pairs of a mesh and its row
    this.copies = [];
  }

  // pythreejs keeps three.js to itself, so new objects are cloned from the camera's.
  vector(values = [0, 0, 0], start = 0) {
    return this.camera.up.clone().fromArray(values, start);
  }

  rotation(row) {
    return this.camera.quaternion.clone().fromArray(this.rows, 7 * row + 3);
  }

  locate(row, point) {
    return this.vector(point)
      .applyQuaternion(this.rotation(row))
      .add(this.vector(this.rows, 7 * row));
  }

  get rowsOfATile() {
    return this.rows.length / 7 / this.stage.tiles.length;
  }

  get worldOrigin() {
    return this.vector(this.rows, 7 * (this.rowsOfATile - 1));
  }

  frame(stage) {
    const { azimuth, elevation, distance } = stage;
    Object.assign(this, { stage, azimuth, elevation, distance, target: this.vector() });
  }

  turn(right, down) {
    this.azimuth -= right;
    this.elevation = clamp(this.elevation + down, -1.56, 1.56);
  }

  // Slides the view by shares of its height.
  pan(right, down) {
    const shift = this.vector([-right, down, 0]).applyQuaternion(this.camera.quaternion);
    this.target.addScaledVector(shift, 2 * this.distance * this.slope);
  }

  zoom(factor) {
    this.distance = clamp(this.distance * factor, 0.05, this.camera.far / 10);
  }

  get slope() {
    return Math.tan((this.camera.fov * Math.PI) / 360) / this.camera.zoom;
  }

  // Puts the camera, the solids and the floor where they belong, just before they are drawn.
  arrange(width, height, floor, quality, marks) {
    const { camera, azimuth, elevation, stage, distance } = this;
    const [level, aspect] = [Math.cos(elevation), width / height];
    camera.position.set(level * Math.cos(azimuth), level * Math.sin(azimuth), Math.sin(elevation));
    camera.position.multiplyScalar(distance).add(this.target);
    camera.lookAt(this.target);
    Object.assign(camera, { aspect, zoom: Math.min(1, aspect / 1.1), near: distance / 50 });
    camera.updateProjectionMatrix();
    camera.updateMatrixWorld();

    const pixel = (2 * distance * this.slope * stage.radius) / (height * quality.ratio);
    const cell = quality.shadows ? 0 : 2 ** Math.round(Math.log2(2.5 * pixel));
    const tints = new Map(marks.filter((x) => x.kind === "tint").map((x) => [x.row, x.color]));
    for (const [mesh, row] of this.solids) {
      dress(mesh, tints.get(row), cell, floor.material.constructor);
      this.place(mesh, row);
    }
    this.repeat(floor.parent);

    const { x, y, z } = this.worldOrigin.divideScalar(stage.radius);
    floor.position.z = z + stage.floor / stage.radius - 0.001;
    floor.visible = stage.cell > 0;
    const { material, geometry } = floor;
    const cells = [x, y, stage.cell / stage.radius].map(
      (length) => (2 * length) / geometry.parameters.width,
    );
    paintFloor(material, { cells, ...quality });
  }

  place(mesh, row) {
    mesh.position.fromArray(this.rows, 7 * row).divideScalar(this.stage.radius);
    mesh.quaternion.fromArray(this.rows, 7 * row + 3);
    mesh.scale.setScalar(1 / this.stage.radius);
  }

  // Draws the solids again for each further world of a batch. One plane serves them all.
  repeat(scene) {
    let used = 0;
    for (let tile = 1; tile < this.stage.tiles.length; tile++) {
      for (const [mesh, row] of this.solids) {
        if (mesh.name === "plane") continue;
        const copy = (this.copies[used++] ??= new mesh.constructor());
        const { geometry, material, castShadow, receiveShadow, parent } = mesh;
        Object.assign(copy, { geometry, material, castShadow, receiveShadow });
        copy.visible = Boolean(parent?.visible);
        if (copy.parent !== scene) scene.add(copy);
        this.place(copy, tile * this.rowsOfATile + row);
      }
    }
    for (const copy of this.copies.splice(used)) scene.remove(copy);
  }

  // Returns the pixel at which a position is seen, or null if it is behind the camera.
  project(position, width, height) {
    const seen = position
      .clone()
      .divideScalar(this.stage.radius)
      .applyMatrix4(this.camera.matrixWorldInverse);
    if (-seen.z < this.camera.near) return null;
    const scale = height / (2 * this.slope * -seen.z);
    return [width / 2 + scale * seen.x, height / 2 - scale * seen.y];
  }

  ray([x, y], width, height) {
    const scale = (2 * this.slope) / height;
    const direction = this.vector([scale * (x - width / 2), scale * (height / 2 - y), -1]);
    return {
      origin: this.camera.position.clone().multiplyScalar(this.stage.radius),
      direction: direction.normalize().applyQuaternion(this.camera.quaternion),
    };
  }

  // Returns where a ray meets the plane through `position` that faces the camera.
  acrossView({ origin, direction }, position) {
    const ahead = this.camera.getWorldDirection(this.vector());
    const distance = position.clone().sub(origin).dot(ahead) / direction.dot(ahead);
    return origin.clone().addScaledVector(direction, distance);
  }
}
