// The browser's half of canvas.py: moves pythreejs's objects directly, and reports the pointer.

// Turns what a Screen sees into the events of pointer.py.
class Hand {
  constructor(model, rig) {
    Object.assign(this, { model, rig });
  }

  send(kind, { ray, shift }, { row, position, normal, key } = {}) {
    const world = (vector) => vector?.clone().sub(this.rig.worldOrigin).toArray();
    const [origin, direction] = [world(ray.origin), ray.direction.toArray()];
    const event = {
      kind,
      origin,
      direction,
      shift,
      row,
      point: world(position),
      normal: normal?.toArray(),
      key,
    };
    // Moves wait for the kernel's answer to the last one, and only the newest waits.
    const isMove = kind === "hover" || kind === "drag";
    if (isMove && this.busy) return void (this.waiting = event);
    this.flush();
    this.model.send(event);
    this.busy = true;
  }

  flush() {
    this.busy = Boolean(this.waiting);
    if (this.waiting) this.model.send(this.waiting);
    this.waiting = null;
  }

  target({ ray, found }) {
    return { ...pick(this.rig, ray), key: found?.mark.key };
  }

  hover(aim) {
    if (this.model.get("hovers")) this.send("hover", (this.hovered = aim), this.target(aim));
  }

  leave() {
    if (this.hovered) this.send("hover", this.hovered);
    this.hovered = null;
  }

  click(aim) {
    this.send("click", aim, this.target(aim));
  }

  // Returns whether there is something to drag here; if not, the camera turns.
  grab(aim) {
    const { found, ray, shift } = aim;
    if (found?.mark.draggable) this.held = { position: found.position, key: found.mark.key };
    else this.held = this.model.get("grabs") && !shift && pick(this.rig, ray);
    if (this.held?.fixed) this.held = null;
    if (!this.held) return false;
    this.offset = this.held.position.clone().sub(this.rig.acrossView(ray, this.held.position));
    this.send("press", aim, this.held);
    return true;
  }

  drag(aim) {
    const position = this.rig.acrossView(aim.ray, this.held.position).add(this.offset);
    this.last = [aim, { ...this.held, position }];
    this.send("drag", ...this.last);
  }

  release() {
    this.send("release", ...this.last);
  }
}

async function connect(model) {
  const find = async (id) => {
    const found = await model.widget_manager.get_model(id);
    await found.initPromise;
    return found;
  };
  const [renderer, floor] = await Promise.all(
    ["renderer", "floor"].map((name) => find(model.get(name))),
  );
  const scene = renderer.get("scene");
  const rig = new Rig(renderer.get("camera").obj);
  const [screens, hand] = [new Set(), new Hand(model, rig)];
  const quality = new Quality(() => scene.trigger("rerender", scene, {}));
  const redraw = () => quality.redraw();
  const marks = () => [...model.get("marks"), ...model.get("moving_marks")];

  const takeSolids = async () => {
    const wanted = model.get("solids");
    const solids = await Promise.all(wanted.map(async ([id, row]) => [(await find(id)).obj, row]));
    if (wanted === model.get("solids")) rig.solids = solids;
    redraw();
  };
  const takePlacements = () => {
    const { buffer, byteOffset, byteLength } = model.get("placements");
    rig.rows = new Float32Array(buffer.slice(byteOffset, byteOffset + byteLength));
  };
  const takeStage = () => rig.frame(model.get("stage"));
  takePlacements();
  takeStage();
  model.on("change:solids", takeSolids);
  model.on("change:placements", takePlacements);
  model.on("change:stage", takeStage);
  // The kernel holds frames back while too many are unanswered: see backlog.py.
  let reported = -Infinity;
  model.on("change:frame", (_, frame) => {
    if (frame - reported >= 4) model.send({ frame: (reported = frame) });
  });
  model.on("change", redraw);
  model.on("msg:custom", () => hand.flush());
  scene.on("beforeRender", (_, webgl) => {
    const size = ["_width", "_height"].map((side) => renderer.get(side));
    rig.arrange(...size, floor.obj, quality.prepare(webgl), marks());
  });
  scene.on("afterRender", () => screens.forEach((screen) => screen.paint(marks())));
  await takeSolids();
  return { renderer, rig, screens, hand, redraw };
}

export default () => {
  let connected;
  return {
    initialize({ model }) {
      connected = model.widget_manager.get_model(model.get("bridge")).then(connect);
    },
    async render({ el }) {
      const { renderer, rig, screens, hand, redraw } = await connected;
      const screen = new Screen(el, rig, redraw, hand);
      screens.add(screen);
      const fit = () => {
        if (el.clientWidth) renderer.set({ _width: el.clientWidth, _height: el.clientHeight });
        redraw();
      };
      // After a reconnect the kernel sends its own size again, which is a small one.
      const refit = () => screen === [...screens].at(-1) && setTimeout(fit);
      renderer.on("change:_width change:_height", refit);
      const resizing = new ResizeObserver(fit);
      resizing.observe(el);
      const theme = new MutationObserver(redraw);
      theme.observe(document.body, { attributeFilter: ["data-jp-theme-name"] });
      return () => {
        screens.delete(screen);
        renderer.off(null, refit);
        resizing.disconnect();
        theme.disconnect();
      };
    },
  };
};
