// Reads a plot's marks back from its SVG text, through its own axes.

/** The attributes and own text of each element that has this class or tag. */
export function find(svg, kind) {
  return [...svg.matchAll(/<(\w+)([^>]*)>([^<]*)/g)]
    .map(([, tag, pairs, text]) => {
      const attributes = [...pairs.matchAll(/([\w-]+)="([^"]*)"/g)].map(([, name, value]) => [
        name,
        Number.isNaN(Number(value)) ? value : Number(value),
      ]);
      return { tag, text, ...Object.fromEntries(attributes) };
    })
    .filter((each) => each.class === kind || each.tag === kind);
}
export const texts = (svg, kind = 'text') => find(svg, kind).map(({ text }) => text);

/** From a pixel to the value that a reader of the tick labels would give it. */
export function reader(svg, axis, parse = (text) => Number(text.replace('−', '-'))) {
  const [a, b] = find(svg, `${axis}-tick`);
  const perPixel = (parse(b.text) - parse(a.text)) / (b[axis] - a[axis]);
  return (pixel) => parse(a.text) + (pixel - a[axis]) * perPixel;
}

export function curves(svg, parseX?) {
  const [x, y] = [reader(svg, 'x', parseX), reader(svg, 'y')];
  return find(svg, 'series').map(({ d }) =>
    [...d.matchAll(/[ML]([\d.]+),([\d.]+)/g)].map(([, across, up]) => [x(+across), y(+up)]),
  );
}

export function bars(svg, kind) {
  const x = reader(svg, 'x');
  return find(svg, kind).map((bar) => [x(bar.x), x(bar.x + bar.width)]);
}
