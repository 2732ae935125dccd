// Draws the report's frames, stages and signals on one time axis. Times are milliseconds from the
// start of the trace. Text from the trace only ever becomes textContent.
"use strict";
(() => {
  const WIDTH = 1000, HEIGHT = 100, AT_REST = "Highest mean";
  const report = JSON.parse(document.getElementById("report").textContent);
  const root = document.getElementById("timeline");

  function add(parent, tag, className, text = "") {
    const node = parent.appendChild(document.createElement(tag));
    node.className = className;
    node.textContent = text;
    return node;
  }

  function draw(parent, tag, attributes) {
    const node = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    return node;
  }

  function show(value, unit) {
    if (value === null || value === undefined || !Number.isFinite(value)) return "no data";
    let step = 0;
    if (/^(Hz|B|B\/.*|1\/.*)$/.test(unit ?? "")) {
      for (; Math.abs(value) >= 1000 && step < 4; step++) value /= 1000;
    }
    const suffix = ["", "k", "M", "G", "T"][step] + (unit ?? "").replace(/^1(\/|$)/, "$1");
    return `${Number(value.toPrecision(4))} ${suffix}`.trim();
  }

  function listLanes() {
    const lanes = [];
    const offer = (kind, name, source, unit = source?.unit) => {
      if (source?.plot) lanes.push({ kind, name, plot: source.plot, unit });
    };
    offer("frames", `Frames: ${report.app ?? "all apps"}`, report.frames?.app);
    offer("frames", "Frames: SurfaceFlinger", report.frames?.surfaceflinger);
    offer("stages", "GPU stages: all", report.stages, "%");
    for (const row of report.stages.classes ?? []) offer("stages", `GPU stages: ${row.name}`, row, "%");
    for (const row of report.gpu_frequency) offer("system", row.name, row);
    for (const [name, row] of Object.entries(report.metrics)) offer("metrics", name, row);
    for (const row of report.gpu_work_periods) offer("system", `GPU work: ${row.name}`, row, "%");
    for (const row of report.gpu_memory) offer("system", `GPU memory: ${row.name}`, row);
    for (const row of report.rails) offer("system", `Rail: ${row.raw_name}`, row);
    for (const row of [...report.devfreq, ...report.temperatures, ...report.battery]) {
      offer("system", row.name ?? "unnamed", row);
    }
    return lanes;
  }

  const xOf = (view, time) => ((time - view.start) / (view.end - view.start)) * WIDTH;

  function drawSpan(svg, view, start, end, className, top = 0) {
    const x = xOf(view, start);
    const width = Math.max(xOf(view, end) - x, 1);
    return draw(svg, "rect", { class: className, x, width, y: top, height: HEIGHT - top });
  }

  // Each of the two returns the lane's summary, and a function that describes one moment.
  function drawFrames(svg, view, { frames }) {
    const longest = Math.max(0, ...frames.map((frame) => frame.end - frame.start));
    for (const frame of [...frames].sort((a, b) => a.janky - b.janky)) {
      const top = HEIGHT - Math.max(6, ((frame.end - frame.start) / (longest || 1)) * 92);
      drawSpan(svg, view, frame.start, frame.end, frame.janky ? "frame janky" : "frame", top);
      if (frame.janky && frame.deadline !== null && (frame.end - frame.start) / view.bin > 20) {
        const x = xOf(view, frame.deadline);
        draw(svg, "line", { class: "deadline", x1: x, x2: x, y1: 0, y2: HEIGHT });
      }
    }
    const at = (time) => {
      const near = frames.filter((frame) => time >= frame.start - view.bin && time <= frame.end + view.bin);
      const frame = near.find((each) => each.janky) ?? near[0];
      return frame ? show(frame.end - frame.start, "ms") + (frame.janky ? ", janky" : "") : "no frame";
    };
    return [frames.length ? show(longest, "ms") : "no frames", at];
  }

  // A bin without data is a gap, never a zero.
  function drawBins(svg, view, bins, lane) {
    const known = bins.filter((value) => value !== null);
    const low = Math.min(0, ...known), high = lane.kind === "stages" ? 100 : Math.max(0, ...known);
    const yOf = (value) => (HEIGHT - 2 - ((value - low) / (high - low || 1)) * 90).toFixed(1);
    let area = "", line = "";
    bins.forEach((value, i) => {
      if (value === null) return;
      const [left, right] = [i, i + 1].map((edge) => xOf(view, view.start + edge * view.bin).toFixed(1));
      const first = (bins[i - 1] ?? null) === null, last = (bins[i + 1] ?? null) === null;
      const step = `V${yOf(value)}H${right}`;
      area += (first ? `M${left} ${yOf(0)}` : "") + step + (last ? `V${yOf(0)}Z` : "");
      line += (first ? `M${left} ${yOf(value)}` : "") + step;
    });
    draw(svg, "path", { class: "area", d: area });
    draw(svg, "path", { class: "line", d: line });
    const at = (time) => show(bins[Math.floor((time - view.start) / view.bin)], lane.unit);
    return [known.length ? show(Math.max(...known), lane.unit) : "no data", at];
  }

  function drawAxis(parent, view) {
    const axis = add(parent, "div", "axis");
    add(axis, "div", "name", `Means over ${show(view.bin, "ms")}`);
    const ticks = add(axis, "div", "ticks"), length = view.end - view.start;
    const power = 10 ** Math.floor(Math.log10(length / 8));
    const step = [1, 2, 5, 10].map((n) => n * power).find((n) => length / n <= 10);
    const digits = Math.max(0, 3 - Math.floor(Math.log10(step)));
    for (let n = Math.ceil(view.start / step), left = 12; left > 0; n++, left--) {
      const x = xOf(view, n * step) / WIDTH;
      if (x < 0.96) add(ticks, "span", "", `${((n * step) / 1000).toFixed(digits)} s`).style.left = `${x * 100}%`;
    }
    return add(axis, "div", "value", AT_REST);
  }

  function drawLane(parent, lane, index) {
    const view = report.views[index], judged = report.judged_frame;
    const row = add(parent, "div", `lane ${lane.kind}`);
    add(row, "div", "name", lane.name).title = lane.name;
    const svg = draw(row, "svg", {
      viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: "none", role: "img", "aria-label": lane.name,
    });
    for (const part of view.window) drawSpan(svg, view, part.start, part.end, "window");
    if (judged) drawSpan(svg, view, judged.start_ms, judged.start_ms + (judged.duration_ms ?? 0), "judged");
    const [summary, at] = (lane.kind === "frames" ? drawFrames : drawBins)(svg, view, lane.plot[index], lane);
    const cursor = draw(svg, "line", { class: "cursor", x1: -9, x2: -9, y1: 0, y2: HEIGHT });
    return { row, svg, name: lane.name, summary, at, cursor, value: add(row, "div", "value", summary) };
  }

  const lanes = listLanes();
  if (lanes.length === 0) {
    add(root, "p", "", "This trace has no frames, stages or counters to plot.");
    return;
  }
  const controls = add(root, "div", "controls");
  const buttons = report.views.map((view) => add(controls, "button", "", view.name));
  const filter = add(controls, "input", "");
  Object.assign(filter, { type: "search", placeholder: "Filter tracks", ariaLabel: "Filter tracks" });
  add(controls, "span", "legend", "Yellow is the window, red a janky frame, and dashes its deadline.");
  const plot = add(root, "div", "plot");
  let rows = [];

  function applyFilter() {
    const wanted = filter.value.trim().toLowerCase();
    for (const { row, name } of rows) row.hidden = !name.toLowerCase().includes(wanted);
  }

  function select(index) {
    const view = report.views[index];
    buttons.forEach((button, i) => button.setAttribute("aria-pressed", i === index));
    plot.replaceChildren();
    const clock = drawAxis(plot, view);
    rows = lanes.map((lane) => drawLane(plot, lane, index));
    const point = (time) => {
      clock.textContent = time === null ? AT_REST : `${(time / 1000).toFixed(4)} s`;
      for (const { cursor, value, summary, at } of rows) {
        for (const end of ["x1", "x2"]) cursor.setAttribute(end, time === null ? -9 : xOf(view, time));
        value.textContent = time === null ? summary : at(time);
      }
    };
    for (const { svg } of rows) {
      svg.addEventListener("pointermove", (event) => {
        const box = svg.getBoundingClientRect();
        point(view.start + ((event.clientX - box.left) / box.width) * (view.end - view.start));
      });
      svg.addEventListener("pointerleave", () => point(null));
    }
    applyFilter();
  }

  buttons.forEach((button, i) => button.addEventListener("click", () => select(i)));
  filter.addEventListener("input", applyFilter);
  const linked = report.views.findIndex((view) => location.hash.slice(1) === view.name.split(" ").pop().toLowerCase());
  select(Math.max(0, linked));
})();
