// Strings become text nodes here, so no one's data is ever read as markup.
export const byId = (id) => document.getElementById(id);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

export const html = (tag, attributes, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

export function setOptions(select, names, chosen = names[0]) {
  select.replaceChildren(...names.map((name) => new Option(name, name, false, name === chosen)));
}

export function download(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: 'application/json' }));
  html('a', { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
