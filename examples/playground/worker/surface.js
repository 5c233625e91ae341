// A model's predictions over a plane through two features, as pixels, with the rows that lie on it.
import { extent, groupSort, median, mode, range } from 'd3-array';
import { rgb } from 'd3-color';
import { scaleLinear } from 'd3-scale';
import { classColours, valueColours } from '../view/colours.js';

const GRID = { rough: 96, fine: 256 };
/** The most inputs or outputs in a grid. Many features or classes make it coarser. */
const MAX_VALUES = 2 ** 21;
const MAX_POINTS = { train: 1200, test: 400 };
const MAX_CATEGORIES = 12;
const MARGIN = 0.04;

const isPresent = (cell) => cell !== null && !Number.isNaN(cell);
const planes = new WeakMap();

/** `placeOf` maps a cell into `domain`, or to NaN, and `cellAt` maps back. */
function makeAxis({ name, type, unit }, { xTrain, xTest }) {
  const cells = [...xTrain.columns[name], ...xTest.columns[name]].filter(isPresent);
  if (type === 'category') {
    const commonest = groupSort(
      cells,
      (same) => -same.length,
      (cell) => cell,
    );
    const categories = commonest.slice(0, MAX_CATEGORIES).sort();
    return {
      shown: { name, type, categories, domain: [-0.5, categories.length - 0.5] },
      placeOf: (cell) => (categories.includes(cell) ? categories.indexOf(cell) : NaN),
      cellAt: (place) => categories[Math.round(place)] ?? null,
    };
  }
  const [low = 0, high = 1] = extent(cells.map(Number).filter(Number.isFinite));
  const margin = (high - low || 1) * MARGIN;
  return {
    shown: { name, type, unit, domain: [low - margin, high + margin] },
    placeOf: (cell) => (cell === null ? NaN : Number(cell)),
    cellAt: (place) => (type === 'date' ? new Date(place) : place),
  };
}

function typicalCell({ type }, all) {
  const cells = all.filter(isPresent);
  if (cells.length === 0) return null;
  if (type === 'category') return mode(cells);
  return type === 'date' ? new Date(median(cells)) : median(cells);
}

/** Each point is `{ part, x, y, colour }`, with x and y in their axes' domains. */
function samplePoints(problem, axes, colourOf) {
  const parts = { train: [problem.xTrain, problem.yTrain], test: [problem.xTest, problem.yTest] };
  return Object.entries(parts).flatMap(([part, [{ columns }, targets]]) =>
    range(0, targets.length, Math.max(1, targets.length / MAX_POINTS[part])).flatMap((at) => {
      const row = Math.floor(at);
      const [x, y] = axes.map(({ shown, placeOf }) => placeOf(columns[shown.name][row]));
      return Number.isFinite(x + y) ? { part, x, y, colour: colourOf(targets[row]) } : [];
    }),
  );
}

/** What stays the same from round to round. Other features are held at their typical values. */
function makePlane(problem, names, classes) {
  const { features, xTrain, yTrain, yTest, target, unit } = problem;
  const featureOf = (wanted) => features.find(({ name }) => name === wanted);
  const axes = names.map((name) => makeAxis(featureOf(name), problem));
  const span = classes ? undefined : extent([...yTrain, ...yTest]);
  const colourOf = classes ? classColours(classes) : valueColours(span);
  return {
    key: JSON.stringify(names),
    axes,
    colourOf,
    typical: features.map((each) => [each.name, typicalCell(each, xTrain.columns[each.name])]),
    layout: {
      axes: axes.map(({ shown }) => shown),
      points: samplePoints(problem, axes, colourOf),
      isSlice: features.length > new Set(names).size,
      target,
      unit,
      classes,
      span,
    },
  };
}

/** The rows of a `size` × `size` grid, from the top left. */
function gridRows({ axes, typical }, size) {
  const columns = new Map(typical.map(([name, cell]) => [name, Array(size * size).fill(cell)]));
  const [across, up] = axes.map(({ shown, cellAt }) => {
    const placeAt = scaleLinear([-0.5, size - 0.5], shown.domain);
    return range(size).map((step) => cellAt(placeAt(step)));
  });
  const cells = range(size * size);
  const downwards = cells.map((cell) => up[size - 1 - Math.floor(cell / size)]);
  const rightwards = cells.map((cell) => across[cell % size]);
  columns.set(axes[1].shown.name, downwards).set(axes[0].shown.name, rightwards);
  return { columns: Object.fromEntries(columns) };
}

/** The likeliest class's colour, the more opaque the further it leads the next. */
function classPixel(probabilities, colours) {
  const [first, second] = probabilities.toSorted().reverse();
  const { r, g, b } = colours[probabilities.indexOf(first)];
  return [r, g, b, 30 + 95 * (first - second)];
}

function valuePixel(value, colourOf) {
  const { r, g, b } = rgb(colourOf(value));
  return [r, g, b, 190];
}

/** Resolves to `{ image }`, with the `layout` of axes and points if that is new. */
export async function drawSurface(model, problem, names, isRough) {
  const classes = problem.task === 'classification' ? model.classes : undefined;
  const isNew = planes.get(problem)?.key !== JSON.stringify(names);
  if (isNew) planes.set(problem, makePlane(problem, names, classes));
  const plane = planes.get(problem);

  const widest = Math.max(problem.features.length, classes?.length ?? 1);
  const size = Math.min(
    isRough ? GRID.rough : GRID.fine,
    Math.ceil(Math.sqrt(MAX_VALUES / widest)),
  );
  const { data, shape } = await model.predictMatrix(gridRows(plane, size));
  const colours = classes?.map((label) => rgb(plane.colourOf(label)));
  const image = new ImageData(size, size);
  for (let cell = 0; cell < size * size; cell++) {
    const outputs = data.subarray(cell * shape[1], (cell + 1) * shape[1]);
    const pixel = classes ? classPixel(outputs, colours) : valuePixel(outputs[0], plane.colourOf);
    image.data.set(pixel, 4 * cell);
  }
  return { image, layout: isNew ? plane.layout : undefined };
}
