// The decision surface: predictions on a canvas, under the rows in SVG.
import { axisLabels, shareOf } from './axes.js';
import { classColour, css, RAMP, rampColour } from './colours.js';
import { byId, html, svg } from './dom.js';
import { formatNumber, percent } from './format.js';

const MAX_POINTS = { train: 1200, test: 400 };

const rangeOf = (values) => ({
  min: values.reduce((a, b) => Math.min(a, b)),
  max: values.reduce((a, b) => Math.max(a, b)),
});

function points([across, up], part, labels, colourOf) {
  const every = Math.ceil(labels.length / MAX_POINTS[part]);
  return labels.flatMap((label, row) => {
    const [x, y] = [shareOf(across, across[part][row]), shareOf(up, up[part][row])];
    if (row % every > 0 || Number.isNaN(x + y)) return [];
    const place = { cx: percent(x), cy: percent(1 - y), r: 3 };
    return svg('circle', { ...place, class: part, fill: css(colourOf(label)) });
  });
}

function legend(classes, { min, max } = {}) {
  if (classes) {
    return classes.map((label, index) =>
      html('li', {}, html('i', { style: `background: ${css(classColour(index))}` }), `${label}`),
    );
  }
  const style = `background: linear-gradient(90deg, ${RAMP.map(css)})`;
  return [
    html('li', {}, formatNumber(min), html('i', { class: 'ramp', style }), formatNumber(max)),
  ];
}

/** The likeliest class's colour, the more opaque the further it leads the next. */
function classPixel(probabilities) {
  const [first, second] = probabilities.toSorted().reverse();
  return [...classColour(probabilities.indexOf(first)), 20 + 105 * (first - second)];
}

/** Draws the rows, axes and legend. Returns a function that paints predictions under them. */
export function showSurface({ axes, typical }, { target, yTrain, yTest }, classes) {
  const range = classes ? undefined : rangeOf([...yTrain, ...yTest]);
  const colourOf = (value) =>
    classes ? classColour(Math.max(classes.indexOf(value), 0)) : rampColour(shareOf(range, value));
  const description = `Predicted ${target} over ${axes[0].name} and ${axes[1].name}`;
  byId('points').setAttribute('aria-label', description);
  byId('points').replaceChildren(
    ...axisLabels(...axes),
    ...points(axes, 'train', yTrain, colourOf),
    ...points(axes, 'test', yTest, colourOf),
  );
  byId('legend').replaceChildren(
    ...legend(classes, range),
    html('li', {}, html('i', { class: 'ring' }), 'held out'),
  );
  byId('slice-note').hidden = typical.length <= 2;

  return ({ values, size, outputs }) => {
    const image = new ImageData(size, size);
    for (let cell = 0; cell < size * size; cell++) {
      const prediction = values.subarray(cell * outputs, (cell + 1) * outputs);
      image.data.set(
        classes ? classPixel(prediction) : [...colourOf(prediction[0]), 170],
        4 * cell,
      );
    }
    const canvas = Object.assign(byId('surface'), { width: size, height: size });
    canvas.getContext('2d').putImageData(image, 0, 0);
  };
}

export function clearSurface() {
  byId('surface').width = 0;
  byId('points').replaceChildren();
  byId('legend').replaceChildren();
}
