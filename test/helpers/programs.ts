import { execFileSync } from 'node:child_process';

/** A process that does not exit by itself fails on the timeout. */
export function run(cwd, command, ...args) {
  try {
    return execFileSync(command, args, { cwd, encoding: 'utf8', stdio: 'pipe', timeout: 280_000 });
  } catch (error) {
    throw new Error(`${error.message}\n${error.stdout}`);
  }
}

const program = (backend, engine) => `
  useBackend('${backend}').then(async () => {
    const x = Array.from({ length: 5000 }, (_, row) => ({ size: row % 100, kind: 'abc'[row % 3] }));
    const y = x.map(({ size, kind }) => (size > 50 && kind === 'a' ? 'yes' : 'no'));
    const model = await new GradientBoostingClassifier({ nEstimators: 20, threads: 2, engine: '${engine}' }).fit(x, y);
    const { engine, threads } = model.trainingInfo;
    console.log(engine, threads, ...(await model.predict([{ size: 90, kind: 'a' }, { size: 90, kind: 'b' }])));
  });`;
const IMPORT =
  "import { GradientBoostingClassifier } from 'tfjs-ensemble'; import { useBackend } from 'tfjs-ensemble/node';";
const REQUIRE =
  "const { GradientBoostingClassifier } = require('tfjs-ensemble'); const { useBackend } = require('tfjs-ensemble/node');";

/** Makes `require` take the CommonJS build, as it does on an older Node. */
export const COMMONJS = process.features.require_module ? ['--no-experimental-require-module'] : [];

/** What one program prints with the ES build, and with the CommonJS one. */
function runBothWays(cwd, node, code) {
  return [
    [['--input-type=module'], IMPORT],
    [COMMONJS, REQUIRE],
  ].map(([flags, header]) => run(cwd, node, ...flags, '-e', header + code).trim());
}

export const trainBothWays = (cwd, backend, engine, node = 'node') =>
  runBothWays(cwd, node, program(backend, engine));

export const kernelsBothWays = (cwd, node = 'node') =>
  runBothWays(
    cwd,
    node,
    `new GradientBoostingClassifier().fit([[0], [1]], [0, 1]).then((model) => console.log(model.trainingInfo.kernels))`,
  );
