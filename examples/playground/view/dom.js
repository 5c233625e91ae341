// Strings become text nodes here, so no one's data is ever read as markup.
export const byId = (id) => document.getElementById(id);

export const on = (id, type, listener) => byId(id).addEventListener(type, listener);

export function setText(id, text) {
  byId(id).textContent = text;
}

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

export const html = (tag, attributes, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

/** A table's row, headed by `name`. */
export const tableRow = (name, ...cells) =>
  html('tr', {}, html('th', { scope: 'row' }, name), ...cells.map((cell) => html('td', {}, cell)));

/** A horizontal bar that is `share` full. */
export const bar = (share) =>
  html('div', { class: 'bar' }, html('span', { style: `width: ${100 * share}%` }));

export function setOptions(select, names, chosen = names[0]) {
  select.replaceChildren(...names.map((name) => new Option(name, name, false, name === chosen)));
}

export function download(name, blob) {
  const href = URL.createObjectURL(blob);
  html('a', { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
