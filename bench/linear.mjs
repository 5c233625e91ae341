// npm run bench:linear
// The linear models on adult, beside scikit-learn's. Both start from columns of numbers and text.
import { LogisticRegression, Ridge } from 'tfjs-ensemble';
import { findRealSet, loadRealSet } from '../test/helpers/real-data.mjs';
import { here, printTable, testLoss, timed } from './measure.mjs';
import { compare, requirePeers, runNode, runPython } from './peers.mjs';

const MODELS = { LogisticRegression, Ridge };
const adult = findRealSet('adult');

async function fitOnce(Model) {
  const parts = Object.values(loadRealSet(adult));
  const classes = [...new Set(parts[0].y)].sort();
  const [train, test] = parts.map(({ x, y }) => ({
    x: {
      columns: Object.fromEntries(
        Object.keys(x[0]).map((name) => [name, x.map((row) => row[name])]),
      ),
    },
    y: y.map((label) => classes.indexOf(label)),
  }));
  const { seconds, result: model } = await timed(() => new Model().fit(train.x, train.y));
  return {
    peer: model.trainingInfo.engine,
    threads: model.trainingInfo.threads,
    fitSeconds: seconds,
    predictSeconds: (await timed(() => model.predictMatrix(train.x))).seconds,
    loss: await testLoss(model, test),
  };
}

if (process.argv[2]) console.log(JSON.stringify(await fitOnce(MODELS[process.argv[2]])));
else {
  requirePeers();
  const file = here(`../../shared/data/${adult.file}`);
  const turn = (name) => [
    runNode(here('linear.mjs'), name),
    runPython(here('linear.py'), file, name),
  ];
  printTable(Object.keys(MODELS).map((name) => compare(name, 3, () => turn(name))));
}
