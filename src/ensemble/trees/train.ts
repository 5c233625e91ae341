import { indices } from '../../core/math.js';
import type { WithDefaults } from '../../core/options.js';
import { drawSeed, randomStream } from '../../core/random.js';
import type { Dataset } from '../../data/dataset.js';
import type { AnyTarget } from '../../data/targets.js';
import type { Extras } from '../algorithm.js';
import type { Trained } from '../fitted.js';
import { EnsembleBuilder } from '../members/ensemble-builder.js';
import type { FitSession } from '../session.js';
import { cartSettings, type DecisionTreeOptions, type TREE_DEFAULTS } from './options.js';

export async function train(
  data: Dataset<AnyTarget>,
  options: WithDefaults<DecisionTreeOptions, keyof typeof TREE_DEFAULTS>,
  session: FitSession,
  { validation }: Extras<AnyTarget>,
): Promise<Trained> {
  const { features } = data.encoder;
  const seed = drawSeed(randomStream(options.seed, 'tree'));
  const draw = { trees: [{ seed, features: indices(features.length) }], weights: data.weights };
  const ensemble = new EnsembleBuilder(data, 'soft', session, validation);
  const settings = cartSettings(options, features.length);
  for await (const tree of session.engine.growForest(data, settings, [draw]))
    await ensemble.add(tree);
  await ensemble.report(1);
  return { predictor: ensemble.predictor };
}
