// Checks the import rules of docs/architecture.md.
import { readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';
import ts from 'typescript';

/** A folder imports only from itself and from earlier layers. */
const LAYERS = [
  ['core'],
  ['data'],
  ['metrics', 'loss'],
  ['tree'],
  ['format'],
  ['engine'],
  ['ensemble'],
  ['selection', 'layers', 'interop', 'explain'],
  ['plot'],
  ['index.ts'],
  ['node'],
  ['cli'],
];

const folderOf = (path) => path.split('/')[0];
const layerOf = (path) => LAYERS.findIndex((layer) => layer.includes(folderOf(path)));
const engineOf = (path) => /^engine\/(\w+)\//.exec(path)?.[1];

function faultOf(file, specifier, typeOnly) {
  if (specifier.startsWith('.')) {
    const target = posix.join(posix.dirname(file), specifier);
    if (folderOf(target) !== folderOf(file) && layerOf(target) >= layerOf(file))
      return 'which is not in an earlier layer';
    if (engineOf(target) && engineOf(target) !== engineOf(file) && file !== 'engine/select.ts') {
      return 'but only engine/select.ts may reach into an engine';
    }
  }
  if (typeOnly || ['node', 'cli'].includes(folderOf(file))) return undefined;
  if (specifier.startsWith('node:')) return 'which a browser lacks';
  if (!specifier.startsWith('@tensorflow/')) return undefined;
  if (folderOf(file) === 'layers' && specifier === '@tensorflow/tfjs') return undefined;
  if (specifier !== '@tensorflow/tfjs-core') return 'but a page may ship only tfjs-core';
  return /^(tree|engine\/simd)\/(?!index)/.test(file) ? 'but workers may load it' : undefined;
}

for (const name of readdirSync('src', { recursive: true }).filter((each) => each.endsWith('.ts'))) {
  const file = name.replaceAll('\\', '/');
  const text = readFileSync(`src/${file}`, 'utf8');
  const faults = layerOf(file) < 0 ? ['is in no layer'] : [];
  for (const { fileName, pos } of ts.preProcessFile(text).importedFiles) {
    const typeOnly = text.startsWith('import type', text.lastIndexOf('import', pos));
    const fault = faultOf(file, fileName, typeOnly);
    if (fault) faults.push(`imports ${fileName}, ${fault}`);
  }
  for (const fault of faults) console.error(`src/${file} ${fault}.`);
  if (faults.length > 0) process.exitCode = 1;
}
