// Building elements and writing figures. Text only ever enters the page as text nodes.

const $ = (selector) => document.querySelector(selector);

function filled(element, attributes, children) {
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.append(...children.filter((child) => child !== null));
  return element;
}

const html = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);

const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS($("#array").namespaceURI, tag), attributes, children);

const sum = (items, valueOf) => items.reduce((total, item) => total + valueOf(item), 0);
const largest = (items, valueOf) => items.reduce((most, item) => Math.max(most, valueOf(item)), 0);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

const count = (number) => Math.round(number).toLocaleString("en-US");
const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const percent = (share) => `${(100 * share).toFixed(1)}%`;
const milliseconds = (time) => time.toFixed(4);
const brief = (number) => String(Number(number.toPrecision(3)));

function byteSize(bytes) {
  if (bytes >= 2 ** 20) return `${brief(bytes / 2 ** 20)} MiB`;
  return bytes >= 2 ** 10 ? `${brief(bytes / 2 ** 10)} KiB` : `${count(bytes)} B`;
}

function bar(share, tint = "") {
  const level = html("span", { style: `width: ${100 * share}%` });
  return html("span", { class: `bar ${tint}` }, level);
}

// Fills a list with a bar for each [label, amount, tint], the largest first.
function showShares(list, parts) {
  const whole = sum(parts, (part) => part[1]);
  list.replaceChildren();
  for (const [label, amount, tint] of [...parts].sort((a, b) => b[1] - a[1])) {
    if (amount === 0) continue;
    const share = html("span", { class: "share" }, percent(amount / whole));
    list.append(html("span", {}, label), bar(amount / whole, tint), share);
  }
}

function showTip(event, lines) {
  const tip = $("#tip");
  tip.textContent = lines.join("\n");
  tip.hidden = false;
  const fitsBelow = event.clientY + 16 + tip.offsetHeight < innerHeight;
  tip.style.left = `${clamp(event.clientX + 12, 0, innerWidth - tip.offsetWidth - 20)}px`;
  tip.style.top = `${fitsBelow ? event.clientY + 16 : event.clientY - tip.offsetHeight - 8}px`;
}

function hideTip() {
  $("#tip").hidden = true;
}

function withTip(element, lines) {
  element.addEventListener("pointermove", (event) => showTip(event, lines));
  element.addEventListener("pointerleave", hideTip);
  return element;
}
