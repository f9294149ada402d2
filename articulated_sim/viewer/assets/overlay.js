// Paints the marks of marks.py on a 2D canvas over the model, and finds the one under a pointer.

const DASHES = { solid: [], dashed: [5, 4], dotted: [0.01, 6] };
const MOST_RAYS = 90;

function fromBase64(encoded) {
  const text = atob(encoded);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes.buffer;
}

class Overlay {
  constructor(canvas, rig) {
    Object.assign(this, { canvas, rig, pen: canvas.getContext("2d"), painted: [] });
  }

  paint(marks) {
    const { canvas, pen, rig } = this;
    const { clientWidth: width, clientHeight: height } = canvas;
    const [columns, rows] = [width, height].map((length) => Math.round(length * devicePixelRatio));
    if (canvas.width !== columns || canvas.height !== rows)
      Object.assign(canvas, { width: columns, height: rows });
    else if (this.painted.length) pen.clearRect(0, 0, width, height);
    this.painted = [];
    const placed = marks.filter((mark) => mark.points);
    if (!placed.length) return;

    const style = getComputedStyle(canvas);
    Object.assign(this, { ink: style.color, paper: style.outlineColor });
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    Object.assign(pen, { lineJoin: "round", lineCap: "round", font: `12px ${style.fontFamily}` });
    // Dots go on top, where they can be seen and grabbed.
    for (const mark of placed.sort((a, b) => (a.kind === "dot") - (b.kind === "dot"))) {
      const positions = mark.points.map((point, i) =>
        rig.locate(mark.rows?.[i] ?? mark.row, point),
      );
      const pixels = positions
        .map((position) => rig.project(position, width, height))
        .filter(Boolean);
      if (!pixels.length) continue;
      pen.save();
      pen.fillStyle = pen.strokeStyle = mark.color === "ink" ? this.ink : mark.color;
      if (mark.kind === "dot") this.dot(mark, ...pixels[0]);
      else if (mark.kind === "rays") this.rays(mark, positions[0], pixels[0], width, height);
      else this.line(mark, pixels);
      pen.restore();
      this.painted.push({ mark, pixels, position: positions.at(-1) });
    }
  }

  // Every hit is a speck. Only some have their ray drawn, or the rays would hide the scene.
  rays({ hits }, origin, start, width, height) {
    const { pen, rig } = this;
    const points = new Float32Array(fromBase64(hits));
    const [lines, every] = [new Path2D(), Math.ceil(points.length / 3 / MOST_RAYS)];
    for (let i = 0; 3 * i < points.length; i++) {
      const pixel = rig.project(rig.vector(points, 3 * i).add(origin), width, height);
      if (!pixel) continue;
      pen.fillRect(pixel[0] - 1, pixel[1] - 1, 2.5, 2.5);
      if (i % every) continue;
      lines.moveTo(...start);
      lines.lineTo(...pixel);
    }
    Object.assign(pen, { globalAlpha: 0.22, lineWidth: 1, lineCap: "butt" }).stroke(lines);
  }

  line({ width = 2, style = "solid", fill, arrow }, pixels) {
    const { pen } = this;
    pen.lineWidth = width;
    pen.setLineDash(DASHES[style]);
    pen.beginPath();
    for (const pixel of pixels) pen.lineTo(...pixel);
    if (fill) pen.closePath();
    pen.stroke();
    if (fill) {
      pen.globalAlpha = fill;
      pen.fill();
    }
    if (arrow && pixels.length > 1) {
      const [[x0, y0], [x, y]] = pixels.slice(-2);
      const size = Math.min(6 + 2 * width, Math.hypot(x - x0, y - y0) / 2);
      pen.translate(x, y);
      pen.rotate(Math.atan2(y - y0, x - x0));
      pen.fill(new Path2D(`M ${width + 1} 0 L ${-size} ${size / 2} V ${-size / 2} Z`));
    }
  }

  dot({ size, style, ring, label }, x, y) {
    const { pen } = this;
    const color = pen.fillStyle;
    const stroke = (path, width, strokeStyle) =>
      Object.assign(pen, { lineWidth: width, strokeStyle }).stroke(path);
    const fill = (path, fillStyle) => Object.assign(pen, { fillStyle }).fill(path);
    const disc = (radius) => {
      const path = new Path2D();
      path.arc(0, 0, radius, 0, 2 * Math.PI);
      return path;
    };
    const outline = disc(size);
    pen.translate(x, y);
    if (style === "target") {
      const [near, far] = [size / 2, size + 4];
      outline.addPath(
        new Path2D(
          `M ${near} 0 H ${far} M -${near} 0 H -${far} M 0 ${near} V ${far} M 0 -${near} V -${far}`,
        ),
      );
    }
    stroke(outline, style === "filled" ? 2 : 3.4, this.paper);
    if (style === "filled") fill(outline, color);
    else if (style !== "quartered") stroke(outline, 1.8, color);
    else {
      const arc = `A ${size} ${size} 0 0 1`;
      fill(outline, "#fff");
      fill(
        new Path2D(`M 0 0 V -${size} ${arc} ${size} 0 Z M 0 0 V ${size} ${arc} -${size} 0 Z`),
        "#111",
      );
      stroke(outline, 1.5, color);
    }
    if (label) {
      Object.assign(pen, { lineWidth: 3, strokeStyle: this.paper, fillStyle: color });
      const [gap, length] = [size + 8, pen.measureText(label).width];
      const start = x + gap + length < this.canvas.clientWidth ? [gap, 4] : [-length / 2, gap + 10];
      pen.strokeText(label, ...start);
      pen.fillText(label, ...start);
    }
    if (ring) {
      pen.setLineDash([2.5, 3.5]);
      stroke(disc(size + 4.5), 1.3, color);
    }
  }

  // Returns the painted mark at a pixel that has something to say or do; handles come first.
  find([x, y]) {
    const gap = ([ax, ay], [bx, by] = [ax, ay]) => {
      const [dx, dy] = [bx - ax, by - ay];
      const along = clamp(((x - ax) * dx + (y - ay) * dy) / (dx * dx + dy * dy || 1), 0, 1);
      return Math.hypot(ax + along * dx - x, ay + along * dy - y);
    };
    const near = this.painted.filter(
      ({ mark, pixels }) =>
        (mark.tip || mark.key) &&
        pixels.some((pixel, i) => gap(pixel, pixels[i + 1]) < 4 + (mark.size ?? 1)),
    );
    return near.findLast(({ mark }) => mark.draggable) ?? near.at(-1);
  }
}
