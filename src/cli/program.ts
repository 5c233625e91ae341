// The commands and their help. Each loads its code only when it runs.
import { createRequire } from 'node:module';
import { Command, InvalidArgumentError } from 'commander';
import { suggestOption } from '../core/suggest.js';
import { BACKENDS } from '../node/backends.js';
import { addReadingFlags, backendFlag, choice, fromFlag, list, MODELS } from './flags.js';
import { say } from './terminal.js';
import { flagOf } from './wording.js';

const NAME = 'tfjs-ensemble';
const DATA = 'CSV, TSV, JSON, JSON Lines, LIBSVM (any of them gzipped), .xlsx, Parquet or Arrow';
const MODEL = 'a model of ours, or from XGBoost, LightGBM, CatBoost or ONNX';
const KEEP = ['--keep <columns>', 'columns to copy to the output, such as an id', list] as const;
const OUT = ['--out <file>', 'where to write (default: standard output)'] as const;
const REPORT = [
  '--report <file>',
  'also write an HTML page of the schema, scores and plots',
] as const;
const COMPACT = [
  '--compact',
  'save a smaller model, which predicts but cannot be explained',
] as const;
const WEIGHT = ['--weight <column>', "each row's weight"] as const;
const QUERY = ['--group <column>', "for a ranker, each row's query"] as const;

const examples = (...lines: string[]): string =>
  `\nExamples:\n${lines.map((line) => `  ${NAME} ${line}`).join('\n')}`;

function fraction(text: string): number {
  const value = Number.parseFloat(text);
  if (value === Number(text) && value >= 0 && value < 1) return value;
  throw new InvalidArgumentError('It must be at least 0 and below 1.');
}

function json(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new InvalidArgumentError('It must be JSON.');
  }
}

/** Commander suggests near spellings. This also suggests our flag for another library's name. */
function sayUsageError(message: string, command: Command): void {
  const unknown = /^error: unknown option '--([\w-]+)/.exec(message)?.[1].replaceAll('-', '');
  const known = command.options.map((option) => option.attributeName());
  const ours = unknown && /^Did you mean (\w+)/.exec(suggestOption(unknown, known))?.[1];
  say(ours ? `${message.split('\n')[0]} (Did you mean ${flagOf(ours)}?)` : message.trim());
}

function addTrain(command: Command): Command {
  command
    .description('fit a model to a file, and score it on held-out rows')
    .argument('<data...>', `${DATA}; several files, or a glob, are one table`)
    .requiredOption('--target <column>', 'the column to predict')
    .requiredOption(
      '--out <file>',
      'where to save the model: as JSON, or if it ends in .bin, as binary',
    )
    .option(...REPORT)
    .addOption(choice('--model <name>', 'what to fit', MODELS).default('boosting'))
    .addOption(
      choice('--task <task>', 'what kind of prediction (default: told from the target)', [
        'classification',
        'regression',
        'ranking',
      ]),
    )
    .option(...WEIGHT)
    .option(
      '--group <column>',
      'queries to rank within; with another --task, rows held out together',
    )
    .option(
      '--time <column>',
      "each row's date or time: the latest rows are held out, for the score and inside the fit",
    )
    .option(
      '--test-size <fraction>',
      'the share of rows to hold out, or 0 (default: 0.2, up to 100,000 rows)',
      fraction,
    )
    .option(...COMPACT)
    .option('--mpi', 'train one model on all the ranks that mpiexec has started')
    .option('--resume', 'continue from the checkpoint that Ctrl-C left')
    .addOption(backendFlag())
    .addHelpText(
      'after',
      examples(
        'train houses.csv --target price --out model.json --report report.html',
        'train churn.parquet --target left --out model.json --model forest --max-depth 12',
        'train sales.csv --target units --out model.json --loss poisson --drop note',
        'train clicks.csv --target relevance --group query --out model.json',
      ),
    )
    .action(async (data, flags) => (await import('./train.js')).train(data, flags));
  return addReadingFlags(command).option(
    '--columns <columns>',
    'the only features to use, as a,b',
    list,
  );
}

function addPredict(command: Command): void {
  addReadingFlags(
    command
      .description('write a prediction for each row, as CSV')
      .argument('<model>', MODEL)
      .argument('<data>', DATA)
      .option('--probabilities', "add each class's probability")
      .addOption(
        choice('--unknown-categories <action>', 'for one unseen in training (default: missing)', [
          'missing',
          'error',
        ]),
      )
      .option(...KEEP)
      .option(...OUT)
      .addOption(fromFlag())
      .addOption(backendFlag()),
  )
    .addHelpText(
      'after',
      examples(
        'predict model.json new.csv > predictions.csv',
        'predict xgboost.ubj new.parquet --keep id --probabilities --out scores.csv',
      ),
    )
    .action(async (...[model, data, flags]) =>
      (await import('./predict.js')).predict(model, data, flags),
    );
}

function addEvaluate(command: Command): void {
  addReadingFlags(
    command
      .description('score a model on a file, beside a constant baseline')
      .argument('<model>', MODEL)
      .argument('<data>', DATA)
      .requiredOption('--target <column>', 'the true values')
      .option('--metric <names>', 'more metrics to give, as precision,recall', list)
      .option(...WEIGHT)
      .option(...QUERY)
      .option(...REPORT)
      .addOption(fromFlag())
      .addOption(backendFlag()),
  )
    .addHelpText('after', examples('evaluate model.json next-month.csv --target price'))
    .action(async (...[model, data, flags]) =>
      (await import('./evaluate.js')).evaluate(model, data, flags),
    );
}

function addExplain(command: Command): void {
  addReadingFlags(
    command
      .description("list a model's important features, or write each row's SHAP values")
      .argument('<model>', MODEL)
      .argument('[data]', 'rows to explain')
      .option('--target <column>', 'measure importance by shuffling each feature of these rows')
      .option(...QUERY)
      .option(...KEEP)
      .option(...OUT)
      .addOption(fromFlag()),
  )
    .addHelpText(
      'after',
      examples(
        "explain model.json                           # each feature's share of the gain",
        'explain model.json new.csv --keep id         # SHAP values, as CSV',
        'explain model.json test.csv --target price   # permutation importance, for any model',
      ),
    )
    .action(async (...[model, data, flags]) =>
      (await import('./explain.js')).explain(model, data, flags),
    );
}

function addCalibrate(command: Command): void {
  addReadingFlags(
    command
      .description(
        "correct a model's probabilities, choose its threshold, or give it intervals or sets",
      )
      .argument('<model>', MODEL)
      .argument('<data>', 'rows that the model was not trained on')
      .requiredOption('--target <column>', 'the true values')
      .requiredOption('--out <file>', 'where to save the new model')
      .addOption(
        choice(
          '--method <name>',
          'how to correct probabilities (default, if no other flag is given: sigmoid)',
          ['sigmoid', 'isotonic'],
        ),
      )
      .addOption(
        choice('--threshold <metric>', 'choose the threshold that maximises this', [
          'f1',
          'accuracy',
          'balancedAccuracy',
        ]),
      )
      .option(
        '--costs <two>',
        'choose the threshold for these costs of a false positive and a false negative',
        list,
      )
      .option(
        '--coverage <fraction>',
        'add intervals or sets that cover this share of rows',
        fraction,
      )
      .addOption(fromFlag()),
  )
    .addHelpText(
      'after',
      examples(
        'calibrate model.json later.csv --target left --method sigmoid --costs 1,5 --out final.json',
        'calibrate model.json later.csv --target price --coverage 0.9 --out final.json',
      ),
    )
    .action(async (...[model, data, flags]) =>
      (await import('./calibrate.js')).calibrateFile(model, data, flags),
    );
}

function addDrift(command: Command): void {
  addReadingFlags(
    command
      .description("rank the features by how far they have moved from a model's training rows")
      .argument('<model>', 'a model that this library fitted')
      .argument('<data>', DATA),
  )
    .addHelpText('after', examples('drift model.json this-month.csv'))
    .action(async (...[model, data, flags]) =>
      (await import('./drift.js')).drift(model, data, flags),
    );
}

function addIsolate(command: Command): void {
  addReadingFlags(
    command
      .description('fit an isolation forest, with which predict scores how unusual each row is')
      .argument('<data>', DATA)
      .requiredOption('--out <file>', 'where to save the model')
      .option('--n-estimators <count>', 'the number of trees (default: 100)', Number)
      .option('--sample-size <count>', 'the rows for each tree (default: 256)', Number)
      .option('--seed <number>', 'seeds the draws (default: 0)', Number),
  )
    .addHelpText('after', examples('isolate payments.csv --out forest.json'))
    .action(async (data, flags) => (await import('./isolate.js')).isolate(data, flags));
}

function addConvert(command: Command): void {
  command
    .description("turn another library's model into ours, or any into ONNX")
    .argument('<model>', MODEL)
    .requiredOption(
      '--out <file>',
      'ONNX if it ends in .onnx, our binary form if in .bin, or else our JSON',
    )
    .addOption(fromFlag())
    .option(...COMPACT)
    .option('--feature-names <names>', "names for an imported model's columns, as a,b", list)
    .option('--classes <labels>', "an imported classifier's labels, in its order", list)
    .option('--categories <json>', 'what codes stand for, as {"job":["clerk","pilot"]}', json)
    .option('--all-rounds', "keep an XGBoost model's rounds after its best_iteration")
    .option('--zero-is-missing', 'for an XGBoost model that was trained on sparse input')
    .addHelpText(
      'after',
      examples(
        'convert lightgbm.txt --out model.json --classes no,yes',
        'convert model.json --out model.onnx',
      ),
    )
    .action(async (model, flags) => (await import('./convert.js')).convert(model, flags));
}

function addDoctor(command: Command): void {
  command
    .description('say which backends and GPU work here, and how to get the others')
    .addOption(choice('--probe <backend>', 'what each child process runs', BACKENDS).hideHelp())
    .addHelpText('after', examples('doctor', 'doctor --json'))
    .action(async (flags) =>
      flags.probe
        ? (await import('./probe.js')).probe(flags.probe)
        : (await import('./doctor.js')).doctor(flags),
    );
}

export async function createProgram(argv: readonly string[]): Promise<Command> {
  const { version } = createRequire(import.meta.url)(`${NAME}/package.json`);
  const program = new Command(NAME)
    .description('From a file to a tree ensemble, a score and a report.')
    .version(version)
    .addHelpText(
      'after',
      examples(
        'train houses.csv --target price --out model.json --report report.html',
        'predict model.json new.csv',
        'train --help',
      ),
    );
  const named = (name: string): Command => {
    const command = program.command(name).option('--json', 'write the result as JSON');
    return command.configureOutput({ outputError: (text) => sayUsageError(text, command) });
  };
  program.configureOutput({ outputError: (text) => sayUsageError(text, program) });
  const train = addTrain(named('train'));
  // The estimator flags need the estimators, which load more slowly than the rest of the program.
  if (argv.includes('train')) (await import('./estimator-flags.js')).addEstimatorFlags(train);
  addPredict(named('predict'));
  addEvaluate(named('evaluate'));
  addExplain(named('explain'));
  addCalibrate(named('calibrate'));
  addDrift(named('drift'));
  addIsolate(named('isolate'));
  addConvert(named('convert'));
  addDoctor(named('doctor'));
  return program;
}
