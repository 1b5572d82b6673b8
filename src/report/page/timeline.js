// Layers, cores, DMA channels, DRAM and memory over time, on one canvas. Times are in cycles.
{
  const LEFT = 128;
  const AXIS_HEIGHT = 20;
  const GROUP_GAP = 7;
  const SHORTEST_VIEW = 50;
  const canvas = $("#timeline canvas");
  const pen = canvas.getContext("2d");
  const whole = { begin: 0, end: Math.max(timeline.end, 1) };

  let view = whole;
  let drag = null;
  let groups = [];

  const colour = (name) => getComputedStyle(canvas).getPropertyValue(`--${name}`);
  const plotWidth = () => Math.max(canvas.clientWidth - LEFT, 1);
  const span = () => view.end - view.begin;
  const timeAt = (x) => view.begin + clamp((x - LEFT) / plotWidth(), 0, 1) * span();
  const microseconds = (cycles) => cycles / profile.clock_mhz;

  // A group is a label and some lanes. A lane has slices, or a series and the top of its scale.
  function trackGroup(label, kind, tallest, unit) {
    const own = tracks.filter((track) => track.kind === kind);
    const height = clamp(Math.floor(145 / own.length), 2, tallest);
    const note = own.length > 1 ? counted(own.length, kind === CORE ? "core" : "channel") : "";
    return { label, note, lanes: own.map((track) => ({ ...track, height, unit })) };
  }

  function seriesGroup(label, series, tint, format, limit) {
    const peak = largest(series, (step) => step[1]);
    const lane = { name: label, series, tint, format, top: limit ?? peak, height: 40 };
    const note = limit ? `of ${format(limit)}` : `peak ${format(peak)}`;
    return { label, note, lanes: peak > 0 ? [lane] : [] };
  }

  function layerGroup(label, emulated) {
    const slices = layerSlices.filter((slice) => slice.layer.emulated === emulated);
    const lane = { name: label, slices, height: 18, isLabelled: true };
    return { label, lanes: slices.length > 0 ? [lane] : [] };
  }

  function arrange() {
    const rate = (bytes) => `${brief(bytes)} B/cycle`;
    const bandwidth = array.dram_bytes_per_cycle;
    groups = [
      layerGroup("NPU, emulated", true),
      layerGroup("Host, measured", false),
      trackGroup("Sequencer", SEQUENCER, 12, "byte"),
      trackGroup("Cores", CORE, 16, "MAC"),
      ...($("#core-dma").checked ? [trackGroup("Core DMA", CORE_DMA, 5, "byte")] : []),
      trackGroup("Memory tile DMA", MEMORY_TILE_DMA, 9, "byte"),
      trackGroup("Shim DMA", SHIM_DMA, 9, "byte"),
      seriesGroup("DRAM reads", timeline.dram_reads, "dram", rate, bandwidth),
      seriesGroup("DRAM writes", timeline.dram_writes, "dram", rate, bandwidth),
      seriesGroup("Live in memory tiles", timeline.memory_tile_bytes, "streams", byteSize),
      seriesGroup("Live in DRAM", timeline.dram_bytes, "dram", byteSize),
      seriesGroup("Live on the host", timeline.host_bytes, "host", byteSize),
    ].filter((group) => group.lanes.length > 0);
    let y = AXIS_HEIGHT;
    for (const group of groups) {
      group.y = y;
      for (const lane of group.lanes) {
        lane.y = y;
        y += lane.height;
      }
      y = Math.max(y, group.y + (group.note ? 26 : 0)) + GROUP_GAP;
    }
    canvas.style.height = `${y}px`;
  }

  function drawAxis(xOf, width) {
    const wanted = microseconds(span()) / Math.max(width / 110, 1);
    const decade = 10 ** Math.floor(Math.log10(wanted));
    const step = [1, 2, 5, 10].map((factor) => factor * decade).find((size) => size >= wanted);
    for (let i = Math.ceil(microseconds(view.begin) / step); i * step < microseconds(view.end); ++i) {
      const x = Math.round(xOf(i * step * profile.clock_mhz));
      const time = (i * step).toLocaleString("en-US", { maximumFractionDigits: 6 });
      pen.fillStyle = colour("line");
      pen.fillRect(x, 2, 1, canvas.clientHeight);
      pen.fillStyle = colour("faint");
      pen.fillText(`${time} \u00b5s`, x + 4, 11);
    }
  }

  // Opacity shows how much of a slice is work. Slices finer than a pixel blend by their area.
  function drawSlices(lane, xOf, tints) {
    for (const { layer, begin, end, busy } of lane.slices) {
      if (end < view.begin || begin > view.end) continue;
      const left = xOf(Math.max(begin, view.begin));
      const width = xOf(Math.min(end, view.end)) - left;
      pen.fillStyle = tints[layer.tint];
      pen.globalAlpha = clamp(busy / (end - begin || 1), 0.15, 1);
      const parting = lane.isLabelled && width > 2 ? 1 : 0;
      pen.fillRect(left, lane.y, width - parting, lane.height - (lane.height > 2 ? 1 : 0));
      if (!lane.isLabelled || width < 36) continue;
      let name = shortName(layer.name, Math.floor(width / 6));
      while (pen.measureText(name).width > width - 8) name = `\u2026${name.slice(2)}`;
      pen.fillStyle = tints.card;
      pen.fillText(name, left + 4, lane.y + 12);
    }
    pen.globalAlpha = 1;
  }

  function drawSeries(lane, xOf) {
    const floor = lane.y + lane.height;
    pen.fillStyle = colour("line");
    pen.fillRect(LEFT, floor, plotWidth(), 1);
    pen.fillStyle = colour(lane.tint);
    pen.globalAlpha = 0.8;
    pen.beginPath();
    pen.moveTo(LEFT, floor);
    let y = floor;
    for (const [time, value] of lane.series) {
      const x = xOf(clamp(time, view.begin, view.end));
      pen.lineTo(x, y);
      y = floor - lane.height * Math.min(value / lane.top, 1);
      pen.lineTo(x, y);
    }
    pen.fill();
    pen.globalAlpha = 1;
  }

  function draw() {
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "11px system-ui, sans-serif";
    const width = plotWidth();
    const height = canvas.clientHeight;
    const xOf = (time) => LEFT + ((time - view.begin) / span()) * width;
    const tints = Object.fromEntries(["card", ...Object.keys(LIMITS)].map((t) => [t, colour(t)]));

    pen.fillStyle = colour("chosen");
    for (const { layer, begin, end } of layerSlices) {
      if (layer !== chosen || end < view.begin) continue;
      const left = Math.max(xOf(begin), LEFT);
      pen.fillRect(left, 0, Math.max(xOf(end) - left, 2), height);
    }
    drawAxis(xOf, width);
    for (const { label, note, y, lanes } of groups) {
      pen.fillStyle = colour("ink");
      pen.fillText(label, 0, y + 11);
      pen.fillStyle = colour("faint");
      pen.fillText(note ?? "", 0, y + 24);
      for (const lane of lanes) (lane.series ? drawSeries : drawSlices)(lane, xOf, tints);
    }
    if (drag !== null) {
      pen.fillStyle = colour("ink");
      pen.globalAlpha = 0.15;
      pen.fillRect(drag.from, 0, drag.to - drag.from, height);
    }
  }

  function zoom(begin, end) {
    view = { begin, end: Math.max(end, begin + SHORTEST_VIEW) };
    Object.assign(canvas.dataset, view);
    draw();
  }

  function pointedAt({ offsetX, offsetY }) {
    if (offsetX < LEFT) return {};
    const lanes = groups.flatMap((group) => group.lanes);
    const lane = lanes.find(({ y, height }) => offsetY >= y && offsetY < y + height);
    const time = timeAt(offsetX);
    const covers = ({ begin, end }) => time >= begin && time <= end;
    const slice = lane?.slices?.find(covers);
    return { lane, time, slice, layer: (slice ?? layerSlices.find(covers))?.layer };
  }

  function describe({ lane, time, slice, layer }) {
    const lines = [lane.name];
    if (lane.series) {
      const value = lane.series.findLast((step) => step[0] <= time)?.[1] ?? 0;
      return [`${lane.name}: ${lane.format(value)}`, shortName(layer?.name ?? "")];
    }
    if (slice === undefined) return [...lines, "idle"];
    lines.push(shortName(layer.name));
    if (!layer.emulated) return [...lines, `${brief(microseconds(slice.busy))} \u00b5s`];
    const length = counted(slice.end - slice.begin, "cycle");
    if (lane.isLabelled) return [...lines, length];
    return [...lines, `busy for ${count(slice.busy)} of ${length}`, counted(slice.amount, lane.unit)];
  }

  canvas.addEventListener("pointerdown", (event) => {
    drag = { from: event.offsetX, to: event.offsetX };
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    const pointed = pointedAt(event);
    if (pointed.lane && drag === null) showTip(event, describe(pointed));
    else hideTip();
    if (drag === null) return;
    drag.to = event.offsetX;
    draw();
  });
  canvas.addEventListener("pointerup", (event) => {
    if (drag === null) return;
    const ends = [drag.from, event.offsetX].sort((a, b) => a - b);
    drag = null;
    if (ends[1] - ends[0] > 4) zoom(timeAt(ends[0]), timeAt(ends[1]));
    else choose(pointedAt(event).layer);
  });
  canvas.addEventListener("pointercancel", () => (drag = null));
  canvas.addEventListener("pointerleave", hideTip);

  $("#zoom-all").addEventListener("click", () => zoom(whole.begin, whole.end));
  $("#zoom-layer").addEventListener("click", () => {
    const own = layerSlices.filter((slice) => slice.layer === chosen);
    if (own.length === 0) return;
    const margin = (own.at(-1).end - own[0].begin) / 4;
    zoom(Math.max(own[0].begin - margin, 0), Math.min(own.at(-1).end + margin, whole.end));
  });
  $("#core-dma-label").hidden = !usesNpu;
  $("#core-dma").addEventListener("change", arrange);

  arrange();
  choiceListeners.push(draw);
  new ResizeObserver(draw).observe(canvas);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
}
