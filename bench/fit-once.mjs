// One timed fit in a process of its own, as the peers have, so that start-up costs are included.
// Arguments: a JSON object of { name, folder?, backend?, options, workload? }.
import { useBackend } from 'tfjs-ensemble/node';
import { createModel, testLoss, timed } from './measure.mjs';
import { generate, read, split, WORKLOADS } from './workloads.mjs';

const { name, folder, backend, options, workload = WORKLOADS[name] } = JSON.parse(process.argv[2]);
if (backend) await useBackend(backend);
const { train, test } = split(folder ? read(folder, name) : generate(workload));
const model = createModel(workload, options);
const fit = await timed(() => model.fit(train.x, train.y));
const predict = await timed(() => model.predictMatrix(train.x));
const { engine, threads } = model.trainingInfo;
const loss = await testLoss(model, test);
console.log(
  JSON.stringify({
    peer: engine,
    threads,
    fitSeconds: fit.seconds,
    predictSeconds: predict.seconds,
    loss,
  }),
);
