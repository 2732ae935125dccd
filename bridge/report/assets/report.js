// Draws the report's frames, stages and signals on one time axis, which zooms and pans. Times are
// milliseconds from the start of the trace. Text from the trace only ever becomes textContent.
"use strict";
(() => {
  const WIDTH = 1000, HEIGHT = 100, LEAST_DRAG_PX = 5, NEAR_PX = 4, SHORTEST_MS = 0.01;
  const NARROWEST_FRAME = 8, SMOOTHED_FRAMES = 4;
  const report = JSON.parse(document.getElementById("report").textContent);
  const root = document.getElementById("timeline");
  const whole = report.views[0], judged = report.judged_frame;
  let range = whole, steps = [], pointed = null;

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
    if (!Number.isFinite(value)) return "no data";
    let step = 0;
    if (/^(Hz|B|B\/.*|1\/.*|cycles\/s)$/.test(unit)) {
      for (; Math.abs(value) >= 1000 && step < 4; step++) value /= 1000;
    }
    if (/^[WAs]$/.test(unit) && Math.abs(value) < 1) return show(value * 1000, `m${unit}`);
    if (unit === "A*s") return show(value / 3.6, "mAh");
    const words = { Cel: "°C", "cycles/s": " cycles/s" }[unit] ?? unit.replace(/^1(\/|$)/, "$1");
    const suffix = ["", "k", "M", "G", "T"][step] + words;
    return `${Number(value.toPrecision(4))} ${suffix.trim()}`.trim();
  }

  // The plot keeps one frame for each step, and the list of janky frames keeps the worst.
  const listed = (frame) => ({
    start: frame.start_ms,
    end: frame.start_ms + (frame.duration_ms ?? 0),
    deadline: frame.late_ms === null ? null : frame.start_ms + frame.duration_ms - frame.late_ms,
    process: frame.process,
    pid: frame.pid,
    janky: true,
    judged: frame === judged,
  });

  function framesOf(side, display) {
    const known = [...(judged ? [judged] : []), ...report.frames.janky_frames]
      .filter((frame) => (frame.surface_frame_token === null) === display).map(listed);
    const byTime = new Map();
    for (const frame of [...side.plot.flatMap((view) => view.frames), ...known.reverse()]) {
      byTime.set(`${frame.start.toFixed(4)} ${frame.end.toFixed(4)}`, frame);
    }
    return [...byTime.values()].sort((a, b) => a.janky - b.janky);
  }

  // `words` are what the filter finds a track by, beside its name.
  function listLanes() {
    const lanes = [];
    // A plot is in the unit of its track, whatever list shows it.
    const offer = (kind, name, row, words, unit = (report.metrics[row.track] ?? row).unit ?? "") => {
      if (unit === "Hz" && row.kind === "rate") unit = "cycles/s";
      if (row.plot) lanes.push({ kind, name, words, unit, plot: row.plot, level: row.kind === "level" || row.unit === "raw" });
    };
    for (const [name, side, display] of [[report.app ?? "all apps", report.frames?.app, false],
      ["SurfaceFlinger", report.frames?.surfaceflinger, true]]) {
      const frames = side?.plot ? framesOf(side, display) : [];
      if (frames.length) lanes.push({ kind: "frames", name: `Frames: ${name}`, words: "jank", frames });
    }
    offer("stages", "GPU stages: all", report.stages, "", "%");
    for (const row of report.stages.classes ?? []) offer("stages", `GPU stages: ${row.name}`, row, "", "%");
    for (const [name, row] of Object.entries(report.metrics)) {
      const words = { dsp: "npu", ddr: "memory", thermal: "heat" }[name.split(".")[0]] ?? "";
      offer("metrics", name, row, row.on_gpu ? "gpu" : words);
    }
    for (const row of report.gpu_work_periods) offer("system", `GPU work: ${row.name}`, row, "", "%");
    for (const row of report.gpu_memory) offer("system", `GPU memory: ${row.name}`, row, "");
    for (const row of report.rails) {
      const subsystem = row.name === row.raw_name ? "" : ` (${row.name})`;
      offer("system", `Rail: ${row.raw_name}${subsystem}`, row, /G3D/i.test(row.raw_name) ? "power gpu" : "power");
    }
    for (const row of report.devfreq) offer("system", row.name ?? "unnamed", row, "devfreq clock");
    for (const row of report.temperatures) offer("system", row.name ?? "unnamed", row, "thermal temperature heat");
    for (const row of report.battery) offer("system", row.name, row, "battery power");
    return lanes;
  }

  const lengthOf = (span) => span.end - span.start;
  const xOf = (time) => ((time - range.start) / lengthOf(range)) * WIDTH;

  // Cuts the range into bins, each from the finest view that has it and is not too fine to draw.
  function listSteps() {
    const views = report.views.map((view, index) => ({ ...view, index }))
      .filter((view) => view.index === 0 || view.bin * WIDTH * 2 >= lengthOf(range))
      .sort((a, b) => a.bin - b.bin);
    const list = [];
    for (let time = range.start; time < range.end - 1e-7;) {
      const inside = time + 1e-7;
      const view = views.find((each) => each.start <= inside && inside < each.end);
      if (!view) break;
      const bin = Math.floor((inside - view.start) / view.bin);
      const finer = views.filter((each) => each.bin < view.bin && each.start > inside);
      const end = Math.min(view.start + (bin + 1) * view.bin, view.end, ...finer.map((each) => each.start));
      list.push({ start: time, end, view, bin });
      time = Math.max(end, inside);
    }
    return list;
  }

  function drawSpan(svg, start, end, className, top = 0) {
    const x = Math.max(xOf(start), -1), width = Math.max(Math.min(xOf(end), WIDTH + 1) - x, 1);
    if (end < range.start || start > range.end) return;
    draw(svg, "rect", { class: className, x, width, y: top, height: HEIGHT - top });
  }

  const nameOf = (frame) => frame.process ?? (frame.pid ? `pid ${frame.pid}` : "");

  // Each of the two returns a function from a time, or null for the whole range, to a value and
  // what it is.
  function drawFrames(svg, lane) {
    const frames = lane.frames.filter((frame) => frame.end >= range.start && frame.start <= range.end);
    const longest = Math.max(0, ...frames.map(lengthOf));
    for (const frame of frames) {
      const top = HEIGHT - Math.max(6, (lengthOf(frame) / (longest || 1)) * 92);
      drawSpan(svg, frame.start, frame.end, frame.janky ? "frame janky" : "frame", top);
    }
    const dashes = draw(svg, "line", { class: "deadline", y1: 0, y2: HEIGHT });
    return (time) => {
      const slack = (lengthOf(range) * NEAR_PX) / svg.clientWidth;
      const away = (frame) => Math.max(frame.start - time, time - frame.end, 0);
      // A janky frame too narrow to point at wins from nearby; else the frame that is running does.
      const hit = (frame) => away(frame) <= (frame.janky && lengthOf(frame) < 2 * slack ? slack : 0);
      const rank = (frame) => (hit(frame) ? 1 + frame.janky + (frame.judged ?? false) : 0);
      const frame = time === null ? frames.find((each) => each.judged) : frames
        .filter((each) => away(each) <= (lengthOf(each) < 2 * slack ? slack : 0))
        .sort((a, b) => rank(b) - rank(a) || away(a) - away(b) || b.start - a.start)[0];
      const due = frame?.deadline ?? null;
      for (const end of ["x1", "x2"]) dashes.setAttribute(end, due === null ? -9 : xOf(due));
      if (time === null) return frames.length ? [show(longest, "ms"), "longest"] : ["no frames", ""];
      if (!frame) return ["no frame", ""];
      const late = due === null ? "" : `ended ${show(Math.abs(frame.end - due), "ms")} ${
        frame.end > due ? "after" : "before"} its deadline`;
      return [show(lengthOf(frame), "ms") + (frame.janky ? ", janky" : ""),
        [nameOf(frame), late].filter(Boolean).join(", ")];
    };
  }

  // A GPU works in one burst a frame. Where frames are too narrow to see, bins beat against those
  // bursts and draw waves that never happened, so a rate is shown as its mean over whole frames.
  function smoothingSpan() {
    const frame = report.frames?.target_ms || 1000 / report.frames?.refresh_rate_hz;
    return (frame / lengthOf(range)) * WIDTH < NARROWEST_FRAME ? SMOOTHED_FRAMES * frame : 0;
  }

  // The mean of the `span` around step `i`, which stops at a gap.
  function meanAround(values, i, span) {
    const middle = (steps[i].start + steps[i].end) / 2;
    let sum = 0, covered = 0;
    for (const [first, by] of [[i, 1], [i - 1, -1]]) {
      for (let j = first; (values[j] ?? null) !== null; j += by) {
        const part = Math.min(steps[j].end, middle + span / 2) - Math.max(steps[j].start, middle - span / 2);
        if (part <= 0) break;
        sum += values[j] * part;
        covered += part;
      }
    }
    return { mean: sum / covered, covered };
  }

  // A bin is null for a gap, which is never a zero; or a mean; or [mean, lowest, highest] of a
  // level that changed in it; or [mean, length] of a sample that is longer than the bin.
  function drawBins(svg, lane) {
    const bins = steps.map((step) => lane.plot[step.view.index][step.bin] ?? null);
    const values = bins.map((bin) => bin?.[0] ?? bin), span = lane.level ? 0 : smoothingSpan();
    const smoothed = bins.map((bin, i) => (bin !== null && bin.length !== 3 &&
      Math.max(bin[1] ?? 0, steps[i].view.bin) < span ? meanAround(values, i, span) : null));
    const means = values.map((value, i) => smoothed[i]?.mean ?? value), known = means.filter((mean) => mean !== null);
    const low = Math.min(0, ...known), high = lane.kind === "stages" ? 100 : Math.max(0, ...known);
    const yOf = (value) => (HEIGHT - 2 - ((value - low) / (high - low || 1)) * 90).toFixed(1);
    let area = "", line = "";
    means.forEach((mean, i) => {
      if (mean === null) return;
      const left = xOf(steps[i].start).toFixed(1), step = `V${yOf(mean)}H${xOf(steps[i].end).toFixed(1)}`;
      const first = (means[i - 1] ?? null) === null, last = (means[i + 1] ?? null) === null;
      area += (first ? `M${left} ${yOf(0)}` : "") + step + (last ? `V${yOf(0)}Z` : "");
      line += (first ? `M${left} ${yOf(mean)}` : "") + step;
    });
    draw(svg, "path", { class: "area", d: area });
    draw(svg, "path", { class: "line", d: line });
    return (time) => {
      if (time === null) {
        const top = Math.max(...bins.map((bin, i) => bin?.[2] ?? means[i] ?? -Infinity));
        return [show(top, lane.unit), known.length === 0 ? "" : lane.level ? "highest" : "highest mean"];
      }
      const i = steps.findIndex((step) => time < step.end), bin = bins[i] ?? null;
      if (bin === null) return ["no data", ""];
      if (smoothed[i]) return [show(means[i], lane.unit), `mean of ${show(smoothed[i].covered, "ms")}`];
      const over = `mean of ${show(steps[i].view.bin, "ms")}`;
      if (bin.length === 3) return [`${show(bin[1], lane.unit)} to ${show(bin[2], lane.unit)}`,
        `${show(bin[0], lane.unit)} is the ${over}`];
      return [show(means[i], lane.unit),
        lane.level ? "" : bin.length === 2 ? `mean of a ${show(bin[1], "ms")} sample` : over];
    };
  }

  function drawTicks() {
    const length = lengthOf(range), power = 10 ** Math.floor(Math.log10(length / 8));
    const step = [1, 2, 5, 10].map((n) => n * power).find((n) => length / n <= 10);
    const digits = Math.max(0, 3 - Math.floor(Math.log10(step)));
    ticks.replaceChildren();
    for (let n = Math.ceil(range.start / step), left = 12; left > 0; n++, left--) {
      const x = xOf(n * step) / WIDTH;
      if (x < 0.92) add(ticks, "span", "", `${((n * step) / 1000).toFixed(digits)} s`).style.left = `${x * 100}%`;
    }
  }

  function drawLane(lane) {
    const { svg } = lane;
    // The finest view that holds the whole range knows the window's parts best.
    const view = report.views.findLast((each) => each.start <= range.start && each.end >= range.end);
    svg.replaceChildren();
    for (const part of view.window) drawSpan(svg, part.start, part.end, "window");
    if (judged) drawSpan(svg, judged.start_ms, listed(judged).end, "judged");
    lane.read = (lane.frames ? drawFrames : drawBins)(svg, lane);
    lane.cursor = draw(svg, "rect", { class: "cursor", y: 0, height: HEIGHT });
  }

  // Reads every track at `time`, and shades from there to `other`.
  function point(time, other = time) {
    pointed = time;
    clock.textContent = time === null ? "" : `${(time / 1000).toFixed(4)} s`;
    for (const lane of lanes.filter((each) => !each.row.hidden)) {
      lane.cursor.setAttribute("x", time === null ? -9 : xOf(Math.min(time, other)));
      lane.cursor.setAttribute("width", Math.max(Math.abs(xOf(time) - xOf(other)), 0.1));
      [lane.value.textContent, lane.basis.textContent] = lane.read(time);
    }
  }

  const same = (a, b) => Math.abs(a.start - b.start) + Math.abs(a.end - b.end) < 1e-3;
  const linkTo = (span) => `ms=${Number(span.start.toFixed(4))}..${Number(span.end.toFixed(4))}`;

  function redraw() {
    const words = filter.value.toLowerCase().split(/[\s,]+/).filter(Boolean);
    steps = listSteps();
    drawTicks();
    for (const lane of lanes) {
      const text = `${lane.name} ${lane.words}`.toLowerCase();
      lane.row.hidden = words.length > 0 && !words.some((word) => text.includes(word));
      if (!lane.row.hidden) drawLane(lane);
    }
    nothing.hidden = lanes.some((lane) => !lane.row.hidden);
    buttons.forEach((button, i) => button.setAttribute("aria-pressed", same(range, report.views[i])));
    point(pointed !== null && pointed >= range.start && pointed <= range.end ? pointed : null);
  }

  // Browsers limit how often a page may change its address, so a gesture does it once at its end.
  function remember() {
    const parts = [same(range, whole) ? "" : linkTo(range),
      filter.value ? `filter=${encodeURIComponent(filter.value)}` : ""];
    history.replaceState(null, "", `#${parts.filter(Boolean).join("&")}`);
  }

  let waiting = 0, resting = 0;
  function moveTo({ start, end }, gradual = false) {
    const length = Math.min(Math.max(end - start, SHORTEST_MS), lengthOf(whole));
    start = Math.max(Math.min(start, whole.end - length), whole.start);
    range = { start, end: Math.min(start + length, whole.end) };
    cancelAnimationFrame(waiting);
    clearTimeout(resting);
    if (gradual) {
      waiting = requestAnimationFrame(redraw);
      resting = setTimeout(remember, 100);
    } else {
      redraw();
      remember();
    }
  }

  const scaled = (time, by) => ({
    start: time - (time - range.start) * by, end: time + (range.end - time) * by,
  });
  const shifted = (by) => ({ start: range.start + by, end: range.end + by });

  function followLink() {
    const hash = location.hash.slice(1), asked = new URLSearchParams(hash);
    const [start, end] = (asked.get("ms") ?? "").split("..").map(Number);
    const named = report.views.find((view) => hash === view.name.split(" ").pop().toLowerCase());
    filter.value = asked.get("filter") ?? "";
    moveTo(Number.isFinite(end - start) && end > start ? { start, end } : named ?? whole);
  }

  function timeAt(x) {
    const box = ticks.getBoundingClientRect();
    return range.start + Math.min(Math.max((x - box.left) / box.width, 0), 1) * lengthOf(range);
  }

  // A mouse drags out a range. One finger reads values and pans, and two zoom.
  function listenTo(svg, pressed) {
    svg.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      svg.setPointerCapture(event.pointerId);
      pressed.set(event.pointerId, { from: event.clientX, x: event.clientX });
      point(timeAt(event.clientX));
    });
    svg.addEventListener("pointermove", (event) => {
      const press = pressed.get(event.pointerId), x = event.clientX;
      const other = [...pressed.values()].find((each) => each !== press);
      if (!press || event.pointerType === "mouse") {
        point(timeAt(x), timeAt(press?.from ?? x));
      } else if (other) {
        const by = Math.max(Math.abs(press.x - other.x), 1) / Math.max(Math.abs(x - other.x), 1);
        moveTo(scaled(timeAt(other.x), by), true);
      } else {
        moveTo(shifted(timeAt(press.x) - timeAt(x)), true);
        pointed = timeAt(x);
      }
      if (press) press.x = x;
    });
    svg.addEventListener("pointerup", (event) => {
      const from = pressed.get(event.pointerId)?.from ?? event.clientX;
      pressed.delete(event.pointerId);
      if (event.pointerType === "mouse" && Math.abs(event.clientX - from) >= LEAST_DRAG_PX) {
        const ends = [timeAt(from), timeAt(event.clientX)];
        moveTo({ start: Math.min(...ends), end: Math.max(...ends) });
      }
    });
    svg.addEventListener("pointercancel", (event) => pressed.delete(event.pointerId));
    svg.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && point(null));
    svg.addEventListener("dblclick", (event) => moveTo(scaled(timeAt(event.clientX), 1 / 4)));
    svg.addEventListener("wheel", (event) => {
      // With nothing left to zoom out of, the wheel scrolls the page.
      if (event.deltaY > 0 && same(range, whole)) return;
      event.preventDefault();
      moveTo(Math.abs(event.deltaX) > Math.abs(event.deltaY)
        ? shifted((lengthOf(range) * event.deltaX) / WIDTH)
        : scaled(timeAt(event.clientX), 2 ** (event.deltaY / (event.deltaMode ? 8 : 300))), true);
    }, { passive: false });
  }

  function onKey(event) {
    if (event.target === filter || event.ctrlKey || event.metaKey || event.altKey) return;
    const middle = pointed ?? (range.start + range.end) / 2, pan = lengthOf(range) / 4;
    const moves = [[["w", "+", "="], scaled(middle, 1 / 2)], [["s", "-"], scaled(middle, 2)],
      [["a", "arrowleft"], shifted(-pan)], [["d", "arrowright"], shifted(pan)], [["0", "escape"], whole]];
    const move = moves.find(([keys]) => keys.includes(event.key.toLowerCase()));
    if (move) moveTo(move[1], event.repeat);
  }

  function linkJankyFrames() {
    const table = [...document.querySelectorAll("table")]
      .find((each) => each.rows[0].cells[0].textContent === "Janky frame at");
    [...(table?.rows ?? [])].slice(1).forEach((row, i) => {
      const frame = listed(report.frames.janky_frames[i]), margin = 2 * Math.max(lengthOf(frame), 1);
      const around = { start: frame.start - margin, end: frame.end + margin };
      const text = row.cells[0].textContent;
      row.cells[0].textContent = "";
      add(row.cells[0], "a", "", text).href = `#${linkTo(around)}`;
      row.className = "link";
      row.addEventListener("click", (event) => {
        event.preventDefault();
        pointed = (frame.start + frame.end) / 2;
        moveTo(around);
        root.scrollIntoView();
      });
    });
  }

  const lanes = listLanes();
  if (lanes.length === 0) {
    add(root, "p", "", "This trace has no frames, stages or counters to plot.");
    return;
  }
  const controls = add(root, "div", "controls");
  const buttons = report.views.map((view) => add(controls, "button", "", view.name));
  const filter = add(controls, "input", "");
  Object.assign(filter, { type: "search", placeholder: "Filter: gpu power", ariaLabel: "Filter tracks" });
  add(root, "p", "legend", "To zoom, drag, scroll, double-click, pinch or press W and S. A and D pan, " +
    "and 0 shows all. Yellow is the window, red a janky frame, and dashes a frame's deadline.");
  const axis = add(root, "div", "axis");
  const clock = add(axis, "div", "clock"), ticks = add(axis, "div", "ticks");
  const pressed = new Map();
  for (const lane of lanes) {
    lane.row = add(root, "div", `lane ${lane.kind}`);
    add(lane.row, "div", "name", lane.name);
    lane.svg = draw(lane.row, "svg", {
      viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: "none", role: "img", "aria-label": lane.name,
    });
    const reading = add(lane.row, "div", "reading");
    lane.value = add(reading, "span", "value");
    lane.basis = add(reading, "span", "basis");
    listenTo(lane.svg, pressed);
  }
  const nothing = add(root, "p", "legend", "No track has any of these words.");
  buttons.forEach((button, i) => button.addEventListener("click", () => moveTo(report.views[i])));
  filter.addEventListener("input", () => moveTo(range, true));
  document.addEventListener("keydown", onKey);
  window.addEventListener("hashchange", followLink);
  linkJankyFrames();
  followLink();
})();
