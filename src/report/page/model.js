// The profile, and which of its layers is chosen.

const { model, profile, array, timeline } = JSON.parse($("#data").textContent);

// As emulator::Track::Kind.
const [SEQUENCER, CORE, SHIM_DMA, MEMORY_TILE_DMA, CORE_DMA] = [0, 1, 2, 3, 4];

const LIMITS = {
  compute: "compute",
  dram: "DRAM",
  streams: "streams",
  control: "control",
  host: "host (measured)",
};

const layers = profile.layers.map((row, order) => ({
  ...row,
  order,
  share: row.milliseconds / (profile.total.milliseconds || 1),
  tint: row.emulated ? (row.limited_by ?? "control") : "host",
}));
const costliestFirst = [...layers].sort((a, b) => b.milliseconds - a.milliseconds);
const usesNpu = timeline.tracks.length > 0;

const toSlice = ([row, begin, end, busy, amount]) => ({ layer: layers[row], begin, end, busy, amount });
const layerSlices = timeline.layers.map(toSlice);
const tracks = timeline.tracks.map((track) => ({ ...track, slices: track.slices.map(toSlice) }));

// Converters join paths with semicolons, and the end of the first says most.
function shortName(name, most = 48) {
  if (name.length <= most) return name;
  const first = name.split(";")[0];
  return first.length <= most ? `${first};\u2026` : `\u2026${first.slice(-most)}`;
}

function explanationOf(layer) {
  if (layer.fused_into !== undefined) return `Its work is part of '${shortName(layer.fused_into)}'.`;
  return layer.explanation ?? (layer.milliseconds > 0 ? "" : "It has no work at run time.");
}

let chosen = null;
const choiceListeners = [];

function choose(layer) {
  if (layer === undefined) return;
  chosen = layer;
  for (const listener of choiceListeners) listener();
}
