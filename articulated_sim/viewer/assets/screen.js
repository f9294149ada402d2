// What lies over the 3D picture: marks, captions and tips, and the pointer that works the camera.
// One pointer orbits; the right button or Shift pans; the wheel or two fingers zoom.

const CLICK_TRAVEL = 4; // a press that moves no further than this is a click [px]

function element(parent, tag, className) {
  return parent.appendChild(Object.assign(document.createElement(tag), { className }));
}

class Screen {
  // A `hand` takes part in pointing: see canvas.js. Without one there is only the camera.
  constructor(parent, rig, redraw, hand) {
    const canvas = element(parent, "canvas", "asim-overlay");
    Object.assign(this, { parent, rig, redraw, hand, canvas, overlay: new Overlay(canvas, rig) });
    Object.assign(this, { captions: [], corners: {}, pointers: new Map() });
    this.tip = element(parent, "div", "asim-tip");
    const listeners = {
      pointerdown: (event) => this.press(event),
      pointermove: (event) =>
        this.pointers.has(event.pointerId) ? this.drag(event) : this.hover(event),
      lostpointercapture: (event) => this.release(event),
      pointerleave: () => this.leave(),
      wheel: (event) => this.wheel(event),
      contextmenu: (event) => (event.preventDefault(), event.stopPropagation()),
    };
    for (const [type, listener] of Object.entries(listeners)) {
      canvas.addEventListener(type, listener, { passive: false });
    }
  }

  paint(marks) {
    this.overlay.paint(marks);
    const captions = marks.filter((mark) => mark.kind === "caption" || mark.kind === "picture");
    for (const unused of this.captions.splice(captions.length)) unused.remove();
    captions.forEach(({ text, corner, color = "ink", tip, uri }, index) => {
      const box = (this.corners[corner] ??= element(this.parent, "div", `asim-corner ${corner}`));
      const caption = (this.captions[index] ??= element(box, "div", "asim-caption"));
      if (caption.parentNode !== box) box.append(caption);
      if (!caption.firstChild) caption.append("");
      if (caption.firstChild.data !== text) caption.firstChild.replaceWith(text);
      if (!uri) caption.querySelector("img")?.remove();
      if (uri) {
        const image = caption.querySelector("img") ?? element(caption, "img", "asim-picture");
        if (image.src !== uri) image.src = uri;
      }
      caption.style.color = color === "ink" ? "" : color;
      caption.onpointermove = (event) => this.showTip(tip, this.pixel(event));
      caption.onpointerleave = () => this.showTip();
    });
  }

  pixel({ clientX, clientY }) {
    const { left, top } = this.canvas.getBoundingClientRect();
    return [clientX - left, clientY - top];
  }

  // Returns what is at an event's place: its ray, and any painted mark.
  aim(event) {
    const pixel = this.pixel(event);
    const ray = this.rig.ray(pixel, this.canvas.clientWidth, this.canvas.clientHeight);
    return { pixel, ray, found: this.overlay.find(pixel), shift: event.shiftKey };
  }

  showTip(text = "", [x, y] = [0, 0]) {
    const { tip, canvas } = this;
    tip.textContent = text;
    tip.style.left = `${clamp(x + 14, 0, canvas.clientWidth - tip.offsetWidth - 4)}px`;
    tip.style.top = `${Math.max(y + tip.offsetHeight + 20 > canvas.clientHeight ? y - tip.offsetHeight - 10 : y + 14, 0)}px`;
  }

  hover(event) {
    const aim = this.aim(event);
    const mark = aim.found?.mark;
    this.showTip(mark?.tip, aim.pixel);
    this.canvas.style.cursor = mark?.draggable ? "move" : this.hand && mark?.key ? "pointer" : "";
    this.hand?.hover(aim);
  }

  leave() {
    this.showTip();
    this.hand?.leave();
  }

  press(event) {
    this.canvas.setPointerCapture(event.pointerId);
    this.pointers.set(event.pointerId, event);
    this.showTip();
    if (!this.held)
      this.click = event.button === 0 && this.pointers.size === 1 ? this.aim(event) : null;
  }

  drag(event) {
    const { rig, click, pointers } = this;
    if (click) {
      const [x, y] = this.pixel(event);
      if (Math.hypot(x - click.pixel[0], y - click.pixel[1]) <= CLICK_TRAVEL) return;
      Object.assign(this, { click: null, held: this.hand?.grab(click) });
    }
    if (this.held) return this.hand.drag(this.aim(event));

    const last = pointers.get(event.pointerId);
    pointers.set(event.pointerId, event);
    const [right, down] = ["clientX", "clientY"].map(
      (axis) => (event[axis] - last[axis]) / this.canvas.clientHeight,
    );
    const other = [...pointers.values()].find((pointer) => pointer !== event);
    const gap = (pointer) =>
      1 + Math.hypot(pointer.clientX - other.clientX, pointer.clientY - other.clientY);
    if (other) rig.zoom(gap(last) / gap(event));
    else if (event.buttons & 6 || event.shiftKey) rig.pan(right, down);
    else rig.turn(5 * right, 5 * down);
    this.redraw();
  }

  release(event) {
    this.pointers.delete(event.pointerId);
    if (this.held) this.hand.release();
    else if (this.click) this.hand?.click(this.click);
    this.held = this.click = null;
  }

  wheel(event) {
    event.preventDefault();
    this.rig.zoom(Math.exp((event.deltaY * (event.deltaMode ? 30 : 1)) / 1000));
    this.redraw();
  }
}
