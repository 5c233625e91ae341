import { existsSync, readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import Papa from 'papaparse';

// Several of the sets state no licence, so they are kept beside the checkout and not in it.
const folder = new URL('../../../shared/data/', import.meta.url);
const read = (name) => readFileSync(new URL(name, folder));

export const hasRealData = existsSync(new URL('reference.json', folder));

function allSets(subfolder = '') {
  const { datasets } = JSON.parse(read(`${subfolder}reference.json`));
  return Object.entries(datasets).map(([name, set]) => ({
    ...set,
    name,
    file: subfolder + set.file,
    isMessy: subfolder !== '',
    classify: set.classes !== undefined || set.task === 'binary',
  }));
}

/** The sets that are not for ranking, each with the peers' results in `metrics`. */
export const listRealSets = () => allSets().filter(({ task }) => task !== 'ranking');
export const findRealSet = (wanted) => allSets().find(({ name }) => name === wanted);

/** Tables as they were published, with dates and numbers in text, and columns of many categories. */
export const listMessySets = () => allSets('../messy/');

/** The lowest test loss among the peers. */
export const bestPeerLoss = ({ metrics }) =>
  Math.min(...Object.values(metrics).map(({ logloss, rmse }) => logloss ?? rmse));

export function loadRealSet({ file, task, categorical = [], isMessy }) {
  const text = gunzipSync(read(file)).toString();
  // A messy set's text stays text, even where a cell looks like a number.
  const dynamicTyping = (name) => !isMessy || !categorical.includes(name);
  const transform = (cell) => (cell === '' && isMessy ? null : cell);
  const { data } = Papa.parse(text, {
    header: true,
    dynamicTyping,
    transform,
    skipEmptyLines: true,
  });
  const part = (name) => {
    const rows = data.filter((row) => row.split === name);
    return {
      x: rows.map(({ target, split, query, ...features }) => features),
      y: rows.map((row) => row.target),
      ...(task === 'ranking' && { group: rows.map((row) => row.query) }),
    };
  };
  return { train: part('train'), test: part('test') };
}

export function lightGbmLoss({ metrics }) {
  const { logloss, rmse } = metrics.lightgbm_squared ?? metrics.lightgbm;
  return logloss ?? rmse;
}

/** Accuracy or RMSE. */
export function sklearnMetric({ metrics, classify }, family) {
  const names = {
    RandomForest: 'random_forest',
    ExtraTrees: 'extra_trees',
    AdaBoost: classify ? 'adaboost' : 'adaboost_depth3',
  };
  const { accuracy, rmse } = metrics[`sklearn_${names[family]}`];
  return accuracy ?? rmse;
}
