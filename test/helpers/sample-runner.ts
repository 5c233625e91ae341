// Runs the code samples of the manual and of the doc comments against the built package.
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import * as tf from '@tensorflow/tfjs';
import { afterAll, afterEach, expect, vi } from 'vitest';
import { whyUnavailable } from './backends.js';

/** A temporary project with the package installed, which is removed after the file's tests. */
export function temporaryProject() {
  const root = process.cwd();
  const project = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'tfjs-ensemble-docs-')));
  const link = (target, name) => {
    fs.mkdirSync(dirname(join(project, name)), { recursive: true });
    fs.symlinkSync(join(root, target), join(project, name));
  };
  link('.', 'node_modules/tfjs-ensemble');
  link('dist/cli.mjs', 'node_modules/.bin/tfjs-ensemble');
  for (const name of ['@tensorflow', 'onnxruntime-web', 'vega-datasets'])
    link(`node_modules/${name}`, `node_modules/${name}`);
  afterAll(() => fs.rmSync(project, { recursive: true }));
  afterEach(() => {
    process.chdir(root);
    vi.unstubAllGlobals();
  });
  return project;
}

/** Whether the sample asks for a WebGPU device that this machine lacks. */
export const lacksDevice = async (code) =>
  code.includes("useBackend('webgpu')") && Boolean(await whyUnavailable('webgpu'));

/**
 * Saves `code` as `file` and imports it, in the working folder `cwd` and with the globals that
 * `context()` resolves to. A line such as `await f(); // ['yes']` becomes a check.
 */
export async function runSample({ file, code, context, cwd = dirname(file) }) {
  process.chdir(cwd);
  await tf.setBackend('cpu');
  for (const [name, value] of Object.entries({ ...(await context()), expect }))
    vi.stubGlobal(name, value);
  fs.writeFileSync(
    file,
    code.replace(/^ *(.+); \/\/ (\[[^{\n]*\]|'.*')$/gm, 'expect($1).toEqual($2);'),
  );
  return import(file);
}
