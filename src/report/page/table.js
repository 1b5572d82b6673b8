// The layers, sorted by any column.
{
  // The costliest layers show their explanation in the table; any other does once it is chosen.
  const EXPLAINED = 10;
  const explained = new Set(costliestFirst.slice(0, EXPLAINED).filter((layer) => layer.share > 0));
  const scale = largest(layers, (layer) => layer.share) || 1;

  function shapesOf({ input_shapes, output_shapes }) {
    const listed = (shapes) => shapes.map((shape) => shape.join("×") || "scalar").join(", ");
    return output_shapes.length === 0 ? "" : `${listed(input_shapes)} → ${listed(output_shapes)}`;
  }

  function nameCell(layer) {
    const text = html("bdi", {}, shortName(layer.name, layer.name.split(";")[0].length));
    const op = html("span", { class: "op" }, layer.op);
    const facts = [shapesOf(layer), layer.module ?? layer.node].filter(Boolean).join(" · ");
    const origin = html("bdi", { class: "origin" }, shortName(facts, 120));
    const why = html("div", { class: "why" }, op, explained.has(layer) ? explanationOf(layer) : null);
    return [html("div", { class: "name", title: layer.name }, text), why, origin];
  }

  function limitOf(layer) {
    return layer.emulated ? (LIMITS[layer.limited_by] ?? "") : `${layer.backend}, measured`;
  }

  const tag = (text, tint) => (text ? html("span", { class: `tag ${tint}` }, text) : null);
  const figure = (key, label, format) => ({ key, label, cell: (layer) => [format(layer[key])] });
  const counter = (key, label, format = count) => ({
    key,
    label,
    isEmulated: true,
    cell: (layer) => [layer.emulated && key in layer ? format(layer[key]) : ""],
  });
  const columns = [
    { ...figure("order", "Row", String), ascends: true },
    { key: "name", label: "Layer", cell: nameCell, ascends: true },
    {
      key: "limit",
      label: usesNpu ? "Limit" : "Backend",
      cell: (layer) => [tag(limitOf(layer), layer.tint)],
      sortKey: limitOf,
      ascends: true,
    },
    {
      key: "share",
      label: "Share of time",
      cell: (layer) => [bar(layer.share / scale, layer.tint), percent(layer.share)],
    },
    figure("milliseconds", "ms", milliseconds),
    counter("running_cycles", "Cycles"),
    figure("macs", "MACs", count),
    counter("utilisation", "Util.", percent),
    counter("dram_read_bytes", "DRAM read"),
  ].filter((column) => usesNpu || !column.isEmulated);

  const body = $("#layers tbody");
  const rows = layers.map((layer) => {
    const cells = columns.map(({ key, cell }) => html("td", { "data-key": key }, ...cell(layer)));
    const kind = layer.emulated ? "emulated" : "measured";
    const row = html("tr", { class: kind, "data-row": layer.order, tabindex: -1 }, ...cells);
    row.addEventListener("click", () => choose(layer));
    return row;
  });

  const alphabet = new Intl.Collator("en", { numeric: true });

  function sortBy(column, ascends) {
    const valueOf = column.sortKey ?? ((layer) => layer[column.key] ?? -1);
    const compare = (a, b) => (typeof a === "string" ? alphabet.compare(a, b) : a - b);
    const sign = ascends ? 1 : -1;
    const sorted = [...layers].sort((a, b) => sign * compare(valueOf(a), valueOf(b)));
    for (const layer of sorted) body.append(rows[layer.order]);
    for (const other of columns) other.heading.removeAttribute("aria-sort");
    column.heading.setAttribute("aria-sort", ascends ? "ascending" : "descending");
    $(".scroller").scrollTop = 0;
  }

  for (const column of columns) {
    const button = html("button", {}, column.label);
    column.heading = html("th", { "data-key": column.key, scope: "col" }, button);
    button.addEventListener("click", () => {
      const order = column.heading.getAttribute("aria-sort");
      sortBy(column, order === null ? Boolean(column.ascends) : order === "descending");
    });
  }
  $("#layers thead").append(html("tr", {}, ...columns.map((column) => column.heading)));
  sortBy(columns.find((column) => column.key === "share"), false);

  $("#filter").addEventListener("input", (event) => {
    const wanted = event.target.value.toLowerCase();
    for (const { order, name, op, node = "", module = "" } of layers) {
      rows[order].hidden = !`${name}\n${op}\n${node}\n${module}`.toLowerCase().includes(wanted);
    }
  });

  body.addEventListener("keydown", (event) => {
    const step = { ArrowDown: "nextElementSibling", ArrowUp: "previousElementSibling" }[event.key];
    if (step === undefined) return;
    event.preventDefault();
    let row = rows[chosen.order][step];
    while (row?.hidden) row = row[step];
    row?.click();
    row?.focus({ preventScroll: true });
  });

  choiceListeners.push(() => {
    for (const [order, row] of rows.entries()) {
      row.setAttribute("aria-selected", order === chosen.order);
      row.tabIndex = order === chosen.order ? 0 : -1;
    }
    // Only the table scrolls, so that a click in a chart leaves the page where it is.
    const { top, bottom } = rows[chosen.order].getBoundingClientRect();
    const view = $(".scroller").getBoundingClientRect();
    const viewTop = view.top + $("#layers thead").offsetHeight;
    if (rows[chosen.order].hidden) return;
    $(".scroller").scrollTop += top < viewTop ? top - viewTop : Math.max(bottom - view.bottom, 0);
  });
}
