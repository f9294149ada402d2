// Plays the recording that page.py wrote, with the other scripts of this folder.

const ARRAYS = {
  float32: Float32Array,
  float64: Float64Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
};
const byId = (id) => document.getElementById(id);

function readRecording() {
  return JSON.parse(byId("recording").textContent, (_, value) => {
    return value?.dtype ? new ARRAYS[value.dtype](fromBase64(value.base64)) : value;
  });
}

// Returns the index of the last frame that is no later than `time`.
function frameAt(times, time) {
  let [before, after] = [0, times.length];
  while (after - before > 1) {
    const middle = (before + after) >> 1;
    if (times[middle] <= time) before = middle;
    else after = middle;
  }
  return before;
}

// Returns a Wake as the line that it is in a frame, with its points in the world.
function wakeAt(rig, { times, placements }, { row, points: [point], frames, color }, frame) {
  const [shown, length, points] = [rig.rows, placements.length / times.length, []];
  const add = () => points.push(rig.locate(row, point).sub(rig.worldOrigin).toArray());
  for (let past = Math.max(frame - frames, 0); past <= frame; past++) {
    rig.rows = placements.subarray(past * length, (past + 1) * length);
    add();
  }
  rig.rows = shown;
  add();
  return { kind: "line", row: rig.rowsOfATile - 1, points, color, width: 2 };
}

function marksAt(rig, recording, time) {
  const { pool, frames, stride } = recording.changing;
  const frame = frameAt(recording.times, time);
  return [
    ...recording.marks.map((x) => (x.kind === "wake" ? wakeAt(rig, recording, x, frame) : x)),
    ...frames[Math.floor(frame / stride)].map((index) => pool[index]),
  ];
}

// Returns the rows of a frame between the two that lie around `time`.
function rowsAt({ times, placements }, time) {
  const before = frameAt(times, time);
  const after = Math.min(before + 1, times.length - 1);
  const share = after > before ? (time - times[before]) / (times[after] - times[before]) : 0;
  const length = placements.length / times.length;
  const [rows, next] = [before, after].map((frame) =>
    placements.slice(frame * length, (frame + 1) * length),
  );
  for (let at = 0; at < length; at += 7) {
    for (let i = at; i < at + 3; i++) rows[i] += share * (next[i] - rows[i]);
    THREE.Quaternion.slerpFlat(rows, at + 3, rows, at + 3, next, at + 3, share);
  }
  return rows;
}

function start() {
  const recording = readRecording();
  const { times } = recording;
  const [first, last] = [times[0], times[times.length - 1]];
  const [canvas, play, scrub] = ["canvas", "play", "scrub"].map(byId);
  const quality = new Quality(requestFrame);
  const redraw = () => quality.redraw();
  const { rig, draw } = buildScene(canvas, recording, redraw);
  const screen = new Screen(byId("view"), rig, redraw);
  let time = first;
  let playedAt = null; // the wall time of the last frame [ms], or null while paused
  let requested = false;

  function frame() {
    requested = false;
    if (playedAt !== null) {
      const now = performance.now();
      time += ((now - playedAt) / 1000) * byId("speed").value;
      if (time > last) time = first + ((time - first) % (last - first));
      playedAt = now;
      redraw();
    }
    rig.rows = rowsAt(recording, time);
    const marks = marksAt(rig, recording, time);
    draw(quality, marks);
    screen.paint(marks);
    scrub.value = time;
    byId("clock").textContent = `${time.toFixed(2)} / ${last.toFixed(2)} s`;
  }

  function requestFrame() {
    if (!requested) requestAnimationFrame(frame);
    requested = true;
  }

  function setPlaying(playing) {
    playedAt = playing ? performance.now() : null;
    play.textContent = playing ? "Pause" : "Play";
    redraw();
  }

  Object.assign(scrub, { min: first, max: last });
  play.disabled = scrub.disabled = last === first;
  play.addEventListener("click", () => setPlaying(playedAt === null));
  scrub.addEventListener("input", () => {
    time = scrub.valueAsNumber;
    setPlaying(false);
  });
  const cell = +recording.stage.cell.toPrecision(1);
  if (cell) byId("hint").textContent += ` The grid's cells are ${cell} m wide.`;
  new ResizeObserver(redraw).observe(canvas);
  setPlaying(last > first && !matchMedia("(prefers-reduced-motion: reduce)").matches);
}

try {
  start();
} catch (error) {
  byId("error").textContent = `This page cannot be drawn: ${error.message} It needs WebGL.`;
  byId("error").hidden = false;
}
