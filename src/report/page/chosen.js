// The chosen layer: its figures, its tiles and its cores' operations.
{
  const FIGURES = [
    ["op", "Operator", String],
    ["backend", "Backend", (name) => `${name}, ${chosen.emulated ? "emulated" : "measured"}`],
    ["milliseconds", "Time", (time) => `${milliseconds(time)} ms`],
    ["macs", "MACs", count],
  ];
  const COUNTERS = [
    ["running_cycles", "Cycles", count],
    ["bound_cycles", "Roofline's bound", count],
    ["utilisation", "Utilisation", percent],
    ["dram_read_bytes", "DRAM bytes read", count],
    ["dram_write_bytes", "DRAM bytes written", count],
    ["sram_read_bytes", "SRAM bytes read", count],
    ["sram_write_bytes", "SRAM bytes written", count],
  ];
  const WIDTH = 380;
  const LABEL_WIDTH = 52;
  const rowCount = 1 + array.memory_tile_rows + array.core_rows;

  const slicesOf = (track) => track.slices.filter((slice) => slice.layer === chosen);

  function showFigures() {
    const figures = [...FIGURES, ...(chosen.emulated ? COUNTERS : [])]
      .filter(([key]) => key in chosen)
      .map(([key, label, format]) =>
        html("div", {}, html("dt", {}, label), html("dd", { "data-key": key }, format(chosen[key]))),
      );
    $("#chosen-figures").replaceChildren(...figures);
  }

  // By "column,row", for the tiles that the program uses. A tile with DMA channels alone is as busy
  // as the busiest of them.
  function workByTile() {
    const tiles = new Map();
    for (const track of tracks) {
      if (track.kind === SEQUENCER || track.kind === CORE_DMA) continue;
      const own = slicesOf(track);
      const place = `${track.column},${track.row}`;
      const { busy, amount } = tiles.get(place) ?? { busy: 0, amount: 0 };
      tiles.set(place, {
        busy: Math.max(busy, sum(own, (slice) => slice.busy)),
        amount: amount + sum(own, (slice) => slice.amount),
      });
    }
    return tiles;
  }

  function kindOf(row) {
    if (row === 0) return { name: "shim", tint: "dram", unit: "byte" };
    if (row <= array.memory_tile_rows) return { name: "memory", tint: "streams", unit: "byte" };
    return { name: "core", tint: "compute", unit: "MAC" };
  }

  function drawTile(column, row, box, work, cycles) {
    const kind = kindOf(row);
    const title = `${kind.name} tile (${column},${row})`;
    const tile = svg("g", { class: kind.tint, "data-kind": kind.name });
    if (work === undefined) {
      const lacksDma = row === 0 && !array.shim_has_dma[column];
      tile.append(svg("rect", { ...box, class: "unused", "pointer-events": "all" }));
      return withTip(tile, [title, lacksDma ? "has no DMA" : "not used by this model"]);
    }
    const share = work.busy / cycles;
    Object.assign(tile.dataset, { share, amount: work.amount });
    const level = { y: box.y + box.height * (1 - share), height: box.height * share };
    tile.append(svg("rect", { ...box, class: "tile" }), svg("rect", { ...box, ...level, class: "level" }));
    if (box.width >= 30 && box.height >= 12) {
      const middle = { x: box.x + box.width / 2, y: box.y + box.height / 2 + 4 };
      const text = `${Math.round(100 * share)}%`;
      tile.append(svg("text", { ...middle, class: "percent", "text-anchor": "middle" }, text));
    }
    const busy = `busy for ${count(work.busy)} of ${count(cycles)} cycles (${percent(share)})`;
    return withTip(tile, [title, busy, counted(work.amount, kind.unit)]);
  }

  function drawArray() {
    const tiles = workByTile();
    // Weights are fetched while the layer before runs, so a tile can outlast the layer's cycles.
    const cycles = Math.max(chosen.running_cycles, largest([...tiles.values()], (t) => t.busy), 1);
    const pitch = { x: Math.min((WIDTH - LABEL_WIDTH) / array.columns, 82), y: Math.min(260 / rowCount, 30) };
    const gap = Math.min(pitch.x, pitch.y) / 8;
    const picture = $("#array");
    picture.setAttribute("viewBox", `0 0 ${WIDTH} ${pitch.y * rowCount}`);
    picture.replaceChildren();
    for (let row = 0; row < rowCount; ++row) {
      const y = (rowCount - 1 - row) * pitch.y;
      if (row === rowCount - 1 || kindOf(row + 1).name !== kindOf(row).name) {
        picture.append(svg("text", { x: 0, y: y + pitch.y / 2 + 2 }, kindOf(row).name));
      }
      for (let column = 0; column < array.columns; ++column) {
        const x = LABEL_WIDTH + column * pitch.x;
        const box = { x, y, width: pitch.x - gap, height: pitch.y - gap, rx: gap / 2 };
        picture.append(drawTile(column, row, box, tiles.get(`${column},${row}`), cycles));
      }
    }
  }

  function showOperations() {
    const cycles = timeline.vector_cycles[chosen.order];
    const cores = tracks.filter((track) => track.kind === CORE);
    const busy = sum(cores, (core) => sum(slicesOf(core), (slice) => slice.busy));
    const parts = timeline.operations.map((name, i) => [name, cycles[i], "compute"]);
    parts.push(["scalar code", Math.max(busy - sum(cycles, Number), 0), "compute"]);
    showShares($("#operations"), parts);
    $("#operations-title").hidden = busy === 0;
  }

  choiceListeners.push(() => {
    $("#chosen-name").textContent = shortName(chosen.name, 120);
    $("#chosen-name").title = chosen.name;
    $("#chosen-explanation").textContent = explanationOf(chosen);
    showFigures();
    $("#chosen-on-npu").hidden = !usesNpu || !chosen.emulated;
    if ($("#chosen-on-npu").hidden) return;
    drawArray();
    showOperations();
  });
}
