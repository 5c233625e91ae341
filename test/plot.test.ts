// Where marks land, read back through the plots' own axes.
import { lab } from 'd3-color';
import { describe, expect, test } from 'vitest';
import { randomStream } from '../src/core/random.js';
import {
  DecisionTreeClassifier,
  DecisionTreeRegressor,
  GradientBoostingClassifier,
} from '../src/index.js';
import {
  plotCalibration,
  plotConfusionMatrix,
  plotImportances,
  plotLearningCurve,
  plotPartialDependence,
  plotRoc,
  plotShapCategories,
  plotShapSummary,
  plotShapWaterfall,
  plotTree,
} from '../src/plot/index.js';
import { linearScale } from '../src/plot/scale.js';
import { bars, curves, find, reader, texts } from './helpers/svg.js';

const near = (value) => (Array.isArray(value) ? value.map(near) : expect.closeTo(value, 2));
const range = (length) => [...Array(length).keys()];

const model = {
  features: [
    { name: 'age', type: 'number' },
    { name: 'job', type: 'category', categories: ['clerk', 'pilot'] },
    { name: 'since', type: 'date' },
  ],
} as const;
const x = [
  { age: 20, job: 'pilot', since: new Date('2021-03-04T05:06:07Z') },
  { age: Infinity, job: 'clerk', since: null },
  { age: null, job: 'poet', since: new Date(0) },
];
const shap = { baseValues: [10], values: [[[1, -3, 0.5]], [[2, 1, 0]], [[-1, 1, 0]]] };

test('ticks are distinct, in order and on the axis, at any size and offset', () => {
  const random = randomStream(0, 'ticks');
  for (let trial = 0; trial < 400; trial++) {
    const span = 10 ** (40 * random() - 20);
    const low = span * (random() - 0.5) * 10 ** (8 * random());
    const { ticks, at } = linearScale([low, NaN, low + span, Infinity], [0, 600]);
    expect(ticks.length).toBeGreaterThan(1);
    for (const { value, text } of ticks) {
      const plain = text.replace('−', '-').replaceAll(',', '');
      const shown = Number.parseFloat(plain) * 1000 ** ('kMBT'.indexOf(plain.at(-1)) + 1);
      expect(at(value)).toBeCloseTo((600 * (shown - low)) / span, 2);
    }
  }
});

test('a short axis keeps two labels', () => {
  for (const high of [2600, 3900, 4800]) {
    const importances = [-4200, high].map((importance) => ({ feature: 'long name', importance }));
    expect(texts(plotImportances(importances, { width: 260 }), 'x-tick').length).toBeGreaterThan(1);
  }
});

test('importances are sorted bars from 0, with their spread', () => {
  const svg = plotImportances(
    [
      { feature: 'harmful', importance: -0.25, std: 0 },
      { feature: 'unknown', importance: NaN, std: 0 },
      { feature: 'best', importance: 1, std: 0.125 },
    ],
    { maxFeatures: 2 },
  );
  expect(texts(svg, 'name')).toEqual(['best', 'harmful']);
  expect(bars(svg, 'importance').flat()).toEqual(near([0, 1, -0.25, 0]));
  const [{ x1, x2 }] = find(svg, 'spread');
  expect([x1, x2].map(reader(svg, 'x'))).toEqual(near([0.875, 1.125]));
  expect(texts(svg)).toContain('The top 2 of 3 features');
});

test('a learning curve passes through its losses, and breaks at one that is not finite', () => {
  const train = [4, 3, Infinity, 2, 1];
  const history = train.map((loss, i) => ({
    iteration: i + 1,
    train: loss,
    validation: 5 - i / 2,
  }));
  const svg = plotLearningCurve(history, { bestIteration: 4 });
  const [first, second] = curves(svg);
  expect(first.flat()).toEqual(near([1, 4, 2, 3, 4, 2, 5, 1]));
  expect(second.flat()).toEqual(near([1, 5, 2, 4.5, 3, 4, 4, 3.5, 5, 3]));
  expect(find(svg, 'series')[0].d.match(/[ML]/g).join('')).toBe('MLML');
  expect(reader(svg, 'x')(find(svg, 'best')[0].x1)).toBeCloseTo(4, 2);
  expect(texts(svg)).toContain('Validation 3.5');
  expect(texts(svg, 'x-tick')).toEqual(['0', '1', '2', '3', '4', '5']);
});

describe('partial dependence', () => {
  test('puts dates on a calendar, and draws the second of two classes', () => {
    const grid = [Date.UTC(2019, 10, 7), Date.UTC(2021, 5, 1)];
    const values = [0.25, 0.5].map((p) => [1 - p, p]);
    const classifier = { ...model, classes: ['no', 'yes'] };
    const svg = plotPartialDependence(classifier, { feature: 'since', grid, values });
    expect(texts(svg, 'x-tick').slice(0, 3)).toEqual(['2020-01', '2020-04', '2020-07']);
    const inYears = (time) => time / 3.156e10;
    expect(curves(svg, (text) => inYears(Date.parse(text)))).toEqual(
      near([grid.map((time, point) => [inYears(time), values[point][1]])]),
    );
    expect(texts(svg)).toContain('Class yes');
  });

  test('gives categories a dot each, and keeps both ends of many', () => {
    const dependence = { feature: 'job', grid: range(40), values: range(40).map((i) => [i / 8]) };
    const svg = plotPartialDependence(model, dependence);
    const kept = range(40)
      .filter((i) => i < 15 || i >= 25)
      .reverse();
    expect(texts(svg, 'name')).toEqual(kept.map(String));
    const places = find(svg, 'dot').map(({ cx }) => reader(svg, 'x')(cx));
    expect(places).toEqual(near(kept.map((i) => i / 8)));
  });
});

describe('SHAP', () => {
  test('the waterfall steps from the base value to the output', () => {
    const svg = plotShapWaterfall(model, x, shap);
    const names = ['job = pilot', 'age = 20', 'since = 2021-03-04 05:06:07'];
    expect(texts(svg, 'name')).toEqual(['Base value', ...names, 'This row']);
    expect(texts(svg, 'amount')).toEqual(['10', '−3', '+1', '+0.5', '8.5']);
    expect(bars(svg, 'effect').flat()).toEqual(near([7, 10, 7, 8, 8, 8.5]));
  });

  test('it sums the features left out, and names odd cells', () => {
    const folded = plotShapWaterfall(model, x, shap, { maxFeatures: 1 });
    expect(texts(folded, 'name')[2]).toBe('2 other features');
    expect(bars(folded, 'effect')[1]).toEqual(near([7, 8.5]));
    const names = (row) => texts(plotShapWaterfall(model, x, shap, { row }), 'name').slice(1, -1);
    expect(names(1)).toEqual(['age = ∞', 'job = clerk', 'since = missing']);
    expect(names(2)).toEqual(['age = missing', 'job = poet', 'since = 1970-01-01']);
  });

  test('it explains the favoured class unless told which', () => {
    const three = { baseValues: [3, 0, 1], values: [[0, 2, 1].map((each) => [each, each, 0])] };
    const note = (options) =>
      texts(plotShapWaterfall({ ...model, classes: [...'abc'] }, [x[0]], three, options), 'desc');
    expect([note({}), note({ output: 2 })].flat()).toEqual(['Class b', 'Class c']);
  });

  test('the summary has a dot per effect, coloured from the low value to the high', () => {
    const svg = plotShapSummary(model, x, shap);
    expect(texts(svg, 'name')).toEqual(['job', 'age', 'since']);
    const dots = find(svg, 'circle');
    expect(dots.map(({ cx }) => reader(svg, 'x')(cx))).toEqual(
      near([-3, 1, 1, 1, 2, -1, 0.5, 0, 0]),
    );
    expect(dots[1].cy).not.toBe(dots[2].cy);
    const keys = texts(svg).slice(-5);
    const keyOf = ({ fill }) => keys[find(svg, 'rect').findIndex((key) => key.fill === fill)];
    expect(dots.slice(1, 6).map(keyOf).join()).toBe(
      'Category,Missing or unseen,Low value,High value,Missing or unseen',
    );
  });

  test("each category's bar is the mean effect of its rows", () => {
    const rows = ['pilot', 'clerk', 'pilot', 'poet'].map((job) => ({ ...x[0], job }));
    const effects = { baseValues: [0], values: [-3, 1.5, -1, 0.25].map((job) => [[9, job, 9]]) };
    const svg = plotShapCategories(model, rows, effects);
    expect(texts(svg, 'name')).toEqual([
      'clerk (1 row)',
      '(missing or unseen) (1 row)',
      'pilot (2 rows)',
    ]);
    expect(bars(svg, 'effect').flat()).toEqual(near([0, 1.5, 0, 0.25, -2, 0]));
    const strongest = plotShapCategories(model, rows, effects, { maxCategories: 2 });
    expect(texts(strongest, 'amount')).toEqual(['+1.5', '−2']);
    // The pilots' total of −4 outweighs one clerk's +3, though their mean does not.
    effects.values[1][0][1] = 3;
    const top = plotShapCategories(model, rows, effects, { maxCategories: 1 });
    expect(texts(top, 'name')).toEqual(['pilot (2 rows)']);
  });

  test('a summary of many rows is a sample that keeps the extremes', () => {
    const values = range(20_000).map((row) => [[{ 777: 4, 12345: -2 }[row] ?? 0, 0, 0]]);
    const rows = values.map(() => x[0]);
    const svg = plotShapSummary(model, rows, { baseValues: [0], values }, { maxFeatures: 1 });
    const places = find(svg, 'circle').map(({ cx }) => reader(svg, 'x')(cx));
    expect(places.length).toBeLessThanOrEqual(402);
    expect([Math.min(...places), Math.max(...places)]).toEqual(near([-2, 4]));
  });
});

test('a confusion matrix has true classes down and predicted ones across', () => {
  const svg = plotConfusionMatrix([...'aaabb'], [...'abbbb'], { sampleWeight: [1, 1, 1, 3, 4] });
  const named = (name) => find(svg, 'text').filter(({ text }) => text === name);
  const countAt = (truth, predicted) =>
    find(svg, 'count').find(({ x, y }) => y === named(truth)[0].y && x === named(predicted)[1].x);
  expect(['aa', 'ab', 'ba', 'bb'].map(([t, p]) => countAt(t, p).text).join()).toBe('1,2,0,7');
  const [third, twoThirds, whole] = find(svg, 'cell').map((cell) => cell['fill-opacity']);
  expect(whole - twoThirds).toBeCloseTo(twoThirds - third, 1);
  expect(whole).toBeGreaterThan(third);
  expect(texts(svg)).toContain('Accuracy 80.0%');
});

test('a ROC curve steps through the thresholds, and crosses a tie diagonally', () => {
  const svg = plotRoc([1, 1, 0, 0], [0.9, 0.5, 0.5, 0.1]);
  expect(curves(svg).flat(2)).toEqual(near([0, 0, 0, 0.5, 0.5, 1, 1, 1]));
  // Of four pairs, three are in order and one is tied.
  expect(texts(svg)).toContain('Area 0.875');
});

test('of more classes than colours, ROC names the weakest', () => {
  const labels = range(36);
  const scores = labels.map((row) => labels.map((k) => (row === k ? (k < 4 ? 1 : -1) : 0)));
  const keys = texts(plotRoc(labels, scores)).slice(-33);
  expect(keys).toEqual([...labels.slice(4).map((k) => `${k} (0.000)`), '4 others']);
});

test('32 classes get colours that are far apart, and that show on white and on a dark page', () => {
  const labels = range(32);
  const scores = labels.map((row) => labels.map((k) => Number(row === k)));
  const colours = find(plotRoc(labels, scores), 'series').map(({ stroke }) => lab(stroke));
  expect(colours).toHaveLength(32);
  for (const [index, p] of colours.entries()) {
    // A difference of about 2.3 in CIELAB can just be seen.
    for (const q of colours.slice(0, index))
      expect(Math.hypot(p.l - q.l, p.a - q.a, p.b - q.b)).toBeGreaterThan(20);
    // White has lightness 100, and the report's dark cards have 12.
    expect(Math.min(100 - p.l, p.l - 12)).toBeGreaterThan(25);
  }
});

test('a confusion matrix of 26 classes writes every label and count', () => {
  const letters = range(26).map((k) => String.fromCharCode(65 + k));
  const sampleWeight = letters.map((_, k) => 1000 + k);
  const svg = plotConfusionMatrix(letters, letters, { sampleWeight });
  const counts = letters.flatMap((_, row) => range(26).map((k) => (k === row ? 1000 + k : 0)));
  expect(texts(svg, 'count').map(Number)).toEqual(counts);
  expect(texts(svg).filter((text) => letters.includes(text))).toHaveLength(52);
});

describe('calibration', () => {
  const dots = (svg) =>
    find(svg, 'bin').map(({ cx, cy }) => [reader(svg, 'x')(cx), reader(svg, 'y')(cy)]);

  test("of two classes sets each bin's weighted share against its mean probability", () => {
    const options = { bins: 2, sampleWeight: [3, 1, 1, 1] };
    const svg = plotCalibration([0, 1, 1, 0], [0.1, 0.3, 0.8, 1], options);
    expect(dots(svg)).toEqual(
      near([
        [0.15, 0.25],
        [0.9, 0.5],
      ]),
    );
    // (4 · 0.1 + 2 · 0.4) / 6
    expect(texts(svg)).toContain('Expected calibration error 0.2');
    // Wilson's 95% interval for 1 of 2.
    const { y1, y2 } = find(svg, 'spread')[1];
    expect([y1, y2].map(reader(svg, 'y'))).toEqual(near([0.0945, 0.9055]));
  });

  test('of more classes judges the likeliest one', () => {
    const shares = [
      [0.5, 0.3, 0.2],
      [0.2, 0.5, 0.3],
      [0.1, 0, 0.9],
    ];
    expect(dots(plotCalibration([0, 2, 2], shares))).toEqual(
      near([
        [0.5, 0.5],
        [0.9, 1],
      ]),
    );
  });
});

describe('long names stay distinct', () => {
  const [start, end] = ['answer_to_the_survey_question_', '_as_recorded_by_the_interviewer'];
  const shown = (names, width) =>
    texts(
      plotImportances(
        names.map((feature) => ({ feature, importance: 1 })),
        { width },
      ),
      'name',
    );

  test.each([
    ['the end', (word) => start + end + word],
    ['the middle', (word) => start + word + end],
    ['the first third', (word) => start + word + end + end + end],
  ])('and show how they differ at %s', (_, nameOf) => {
    const words = ['Q7', 'R7', 'Q8'];
    const labels = shown(words.map(nameOf), 640);
    expect(labels).toEqual(words.map((word) => expect.stringContaining(word)));
    expect(labels.every((text) => text.includes('…'))).toBe(true);
  });

  test('even where their differences do not fit', () => {
    const names = range(16).map((k) => start + [...k.toString(2).padStart(4, '0')].join(end) + end);
    expect(new Set(shown(names, 240)).size).toBe(16);
  });

  test('in a legend, a confusion matrix and a tree', async () => {
    const classes = ['Q', 'R', 'S'].map((word) => start + word + end);
    const tree = await new DecisionTreeClassifier().fit([[1], [2], [3]], classes);
    // Each class has another area, which must not be all that tells its name from the others.
    const scores = [
      [1, 1, 1],
      [0, 1, 1],
      [0, 0, 0],
    ];
    for (const svg of [
      plotRoc(classes, scores),
      plotConfusionMatrix(classes, classes),
      plotTree(tree),
    ])
      expect(new Set(texts(svg).flatMap((text) => text.match(/_[QRS]_/) ?? [])).size).toBe(3);
  });
});

describe('a tree', () => {
  const place = (svg, text) => find(svg, 'text').find((each) => each.text === text);

  test.each([
    [[1, 2, 3, 4], '≤ 2.5', 'low'],
    [[1, 2, 3, 4].map((day) => new Date(Date.UTC(2020, 0, 2 * day))), '≤ 2020-01-05', 'low'],
    [[1, 1, null, null], 'is present', 'low'],
  ])('on %j shows the test that leads left', async (cells, question, left) => {
    const rows = cells.map((cell) => ({ cell }));
    const svg = plotTree(await new DecisionTreeClassifier().fit(rows, ['low', 'low', 'up', 'up']));
    expect(place(svg, left).x).toBeLessThan(place(svg, question).x);
    expect(place(svg, 'up').x).toBeGreaterThan(place(svg, question).x);
    expect(
      texts(svg)
        .filter((text) => /row|%/.test(text))
        .join(),
    ).toBe('4 rows,100%,2 rows,100%,2 rows');
  });

  test.each([0, 1])(
    'puts category set %i and missing values on the side that predicts them',
    async (odd) => {
      const rows = ['a', 'b', 'c', 'd', null].map((kind) => ({ kind }));
      const svg = plotTree(
        await new DecisionTreeRegressor().fit(
          rows,
          [odd, 7, 7, 7, 7].map((y) => y || 9),
        ),
      );
      const [yes, no] = find(svg, 'answer');
      const [ofA, ofRest] = texts(svg).includes('is a') ? [yes, no] : [no, yes];
      expect(texts(svg).filter((text) => /^is (not )?a$/.test(text))).toHaveLength(1);
      expect(Math.abs(place(svg, String(odd || 9)).x - ofA.x)).toBeCloseTo(5, 1);
      expect(Math.abs(place(svg, '7').x - ofRest.x)).toBeCloseTo(5, 1);
      expect([ofA, ofRest].map(({ text }) => text.endsWith('*'))).toEqual([false, true]);
    },
  );

  test.each([1, 4, 12])(
    'cut at depth %i accounts for every leaf, in boxes apart',
    async (maxDepth) => {
      const random = randomStream(maxDepth, 'tree');
      const rows = range(120).map(() => ({ a: random(), 'a much longer name': random() }));
      const tree = await new DecisionTreeRegressor().fit(rows, rows.map(random));
      const svg = plotTree(tree, { maxDepth });
      const boxes = find(svg, 'rect').sort((a, b) => a.y - b.y || a.x - b.x);
      const hidden = texts(svg).flatMap((text) => text.match(/^\d+(?= leaves)/) ?? []);
      const ends = (boxes.length + 1) / 2;
      expect(hidden.reduce((total, count) => total + Number(count) - 1, ends)).toBe(120);
      expect(new Set(boxes.map(({ y }) => y)).size).toBe(maxDepth + 1);
      for (const [index, box] of boxes.slice(1).entries()) {
        const before = boxes[index];
        expect(box.y > before.y || box.x > before.x + before.width).toBe(true);
      }
    },
  );

  test.each([
    [3, '≤ 3'],
    [2.9999999, '&#60; 3'],
    [-20000.0001, '&#60; −20,000'],
    [3.0000001, '≤ 3'],
  ])('rounds threshold %d so that the number shown is on the right side', (threshold, text) => {
    const leaf = { value: [1], count: 0, weight: 0 };
    const nodes = [{ ...leaf, feature: 0, threshold, left: 1, right: 2 }, leaf, leaf];
    const svg = plotTree({ ...model, nTrees: 1, tree: () => nodes });
    expect(texts(svg)).toContain(text);
    expect(svg).not.toContain('rows');
  });

  test("of a booster says which class's it is", async () => {
    const booster = await new GradientBoostingClassifier({ nEstimators: 2 }).fit(x, [...'abc']);
    expect(texts(plotTree(booster, { tree: 4 }), 'title')[0]).toBe('Tree 4 of 6, for class b');
    expect(() => plotTree(booster, { tree: 6 })).toThrow('has 6 trees');
  });
});

test.each([
  ['Option width of plotImportances', () => plotImportances([], { width: 10 })],
  ['one or more items; received an array of 0', () => plotImportances([])],
  ['at index 0, must be { feature, importance }', () => plotImportances([0.5])],
  ["as a gradient booster's is", () => plotLearningCurve([{ iteration: 1 }])],
  ['received undefined', () => plotLearningCurve(undefined)],
  ['a fitted model; received null', () => plotTree(null)],
  ['not fitted', () => plotTree(new DecisionTreeRegressor())],
  ['received "pay"', () => plotPartialDependence(model, { feature: 'pay', grid: [], values: [] })],
  ['type Promise', () => plotShapSummary(model, x, Promise.resolve(shap))],
  ['must be 3, as in the SHAP values; received 1', () => plotShapSummary(model, [x[0]], shap)],
  ['1 × 3 finite', () => plotShapSummary(model, [x[0]], { ...shap, values: [[[1, NaN, 1]]] })],
  ['row of plotShapWaterfall must be below 3', () => plotShapWaterfall(model, x, shap, { row: 3 })],
  [
    'output of plotShapSummary must be below 1',
    () => plotShapSummary(model, x, shap, { output: 1 }),
  ],
  ['row 1 of yPred must be from 0 to 1', () => plotCalibration([0, 1], [0.5, 3])],
  [
    'has categories; received "age"',
    () => plotShapCategories(model, x, shap, { features: ['age'] }),
  ],
  ['plotRoc needs rows of at least two classes', () => plotRoc([1, 1], [0.2, 0.4])],
])('refuses bad input: %s', (message, draw) => {
  expect(draw).toThrow(
    expect.objectContaining({ name: 'EnsembleError', message: expect.stringContaining(message) }),
  );
});
