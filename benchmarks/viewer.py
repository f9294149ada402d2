"""The notebook viewer in a real JupyterLab: frames, messages, backlog and a slider's answer."""

import numpy as np
import psutil

from benchmarks.support.jupyter import chromium, jupyter_lab
from benchmarks.support.timing import print_table

SECONDS = 5
PRESSES = 20

# A driven chain of 30 links, kept in motion by a slow joint whose target is far off.
MODEL = """
import time
shape = asim.Shape(asim.Cylinder(0.012, 0.05), frame=asim.Frame((0, 0, 0.025)))
inertia = asim.solid_inertia([shape])
links = [asim.Link(f"link_{i}", inertia=inertia, visuals=[shape]) for i in range(30)]
motor = asim.Dof(drive=asim.Drive(stiffness=1, damping=1, target=100), max_velocity=0.5)
joints = [asim.Joint("turn", "revolute", None, "link_0", dofs=motor)] + [
    asim.Joint(
        f"bend_{i}", "revolute", f"link_{i - 1}", f"link_{i}", axis=(i % 2, 1 - i % 2, 0),
        parent_frame=asim.Frame((0, 0, 0.05)),
        dofs=asim.Dof(position=0.1, limit=asim.Limit(-1, 1)),
    )
    for i in range(1, 30)
]
model = asim.with_drives(asim.Model("chain", links, joints), [j.name for j in joints[1:]])
"""
# Go2, with its own meshes, stands on rough ground under a lidar of 16 by 360 rays at 10 Hz.
GO2 = """
import time
from benchmarks.support.robots import robot
x, y = np.meshgrid(*[np.linspace(-4, 4, 81)] * 2, indexing="ij")
hills = 0.03 * np.sin(3 * x) * np.cos(2.3 * y) + 0.05 * np.hypot(x, y) ** 2 * np.sin(x + y) ** 2
model = robot("Go2")
angles = {"hip": 0.0, "thigh": 0.8, "calf": -1.5}
for name in model.dof_names[6:]:
    model = model.with_dof(name, position=angles[name.split("_")[1]])
above = asim.Frame((0.1, 0, 0.15))
lidar = asim.Lidar("lidar", "base", frame=above, rate=10, elevations=np.linspace(-0.5, 0, 16))
model = asim.with_ground(model, terrain=asim.HeightField(hills)).adding(lidar)
"""
# Each frame carries the kernel's wall clock, and the target of the slider that is pressed.
VIEWER = """
from articulated_sim.viewer import Caption
viewer = asim.Viewer(asim.Simulation(model), show={show})
slid = model.dof_index({axis!r})
stamp = lambda: [Caption(f"{{time.time():.3f}} {{viewer.bench.state.targets[slid]:.3f}}")]
viewer.bench.draw("stamp", stamp)
viewer.run(0.1)
viewer.play()
viewer
"""
# Notes each message from the kernel, and each new stamp just after its frame has been drawn.
LISTEN = """() => {
  window.log = { messages: [], drawn: [], presses: [] };
  if (window.listening) return;
  window.listening = true;
  const { kernel } = window.jupyterapp.shell.currentWidget.sessionContext.session;
  kernel.iopubMessage.connect((_, { header, content }) => {
    if (header.msg_type != "comm_msg") return;
    log.messages.push("moving_marks" in (content.data.state ?? {}));
  });
  new MutationObserver((changes) => changes.forEach(({ target }) => {
    const [sent, value] = target.textContent.split(" ").map(Number);
    if (target.className == "asim-caption" && sent > 1e9) {
      log.drawn.push([Date.now() / 1000, sent, value]);
    }
  })).observe(document.body, { childList: true, subtree: true });
  const pressed = (event) => log.presses.push((performance.timeOrigin + event.timeStamp) / 1000);
  document.addEventListener("keydown", pressed, true);
}"""


def browser_time():
    """Return the CPU time of all the browser's processes so far [s]."""
    processes = psutil.Process().children(recursive=True)
    return sum(sum(x.cpu_times()[:2]) for x in processes if "chrom" in x.name())


def measure(lab, show, axis="bend_1"):
    page = lab.page
    lab.show(VIEWER.format(show=show, axis=axis))
    page.wait_for_timeout(2000)
    page.evaluate(LISTEN)
    before = np.array(lab.value("time.time(), time.process_time()"))
    drawing = -browser_time()
    page.wait_for_timeout(1000 * SECONDS)
    drawing += browser_time()
    wall, cpu = lab.value("time.time(), time.process_time()") - before
    log = page.evaluate("log")
    frames, (seen, sent, _) = sum(log["messages"]), np.transpose(log["drawn"])
    delays = 1000 * (seen - sent)

    handle = page.locator(".widget-slider", has_text=axis).first.locator(".noUi-handle")
    handle.focus()
    page.evaluate(LISTEN)
    page.wait_for_function("log.drawn.length")
    for _ in range(PRESSES):
        page.wait_for_timeout(310)
        page.keyboard.press("ArrowRight")
    page.wait_for_timeout(1000)
    target = "viewer.sim.targets[slid]"
    lab.until(lambda: abs(page.evaluate("log.drawn.at(-1)[2]") - lab.value(target)) < 6e-4)
    log_of_presses = page.evaluate("log")
    times, _, targets = np.transpose(log_of_presses["drawn"])
    # Each press adds one step to the target; a slow frame may bring several at once.
    steps = np.round((targets - targets[0]) * PRESSES / (targets[-1] - targets[0]))
    answered = times[np.searchsorted(steps, np.arange(1, PRESSES + 1))]
    answers = 1000 * (answered - log_of_presses["presses"])
    lab.clear()
    return (
        frames / wall,
        len(seen) / wall,
        len(log["messages"]) / frames,
        1000 * cpu / frames,
        1000 * drawing / len(seen),
        f"{np.median(delays[:10]):.0f}, {np.median(delays[-10:]):.0f}",
        f"{np.median(answers):.0f}, {answers.max():.0f}",
    )


def main():
    with chromium() as browser, jupyter_lab(browser) as lab:
        lab.run(MODEL)
        cases = {"plain": [], "mass and trace": ["mass", "trace"], "charts": ["charts"]}
        rows = [(name, *measure(lab, show)) for name, show in cases.items()]
        lab.run(GO2)
        rows.append(("Go2, terrain and lidar", *measure(lab, ["lidar"], "FL_thigh_joint")))
    header = (
        "view",
        "frames sent /s",
        "frames drawn /s",
        "messages a frame",
        "kernel CPU ms a frame",
        "browser CPU ms a frame",
        "delay ms: start, end",
        "slider ms: median, worst",
    )
    print_table("Playing in JupyterLab, drawn in software", header, rows)


if __name__ == "__main__":
    main()
