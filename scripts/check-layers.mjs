// Checks the import rules of docs/architecture.md, and that no imports form a cycle.
import { readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';
import ts from 'typescript';

/** A folder imports only from itself and from earlier layers. */
const LAYERS = [
  ['core'],
  ['data'],
  ['metrics'],
  ['loss'],
  ['tree'],
  ['format'],
  ['engine'],
  ['ensemble'],
  ['selection', 'layers', 'interop', 'explain', 'decide'],
  ['plot'],
  ['table'],
  ['index.ts'],
  ['node', 'mpi'],
  ['cli'],
];

const folderOf = (path) => path.split('/')[0];
const layerOf = (path) => LAYERS.findIndex((layer) => layer.includes(folderOf(path)));
const resolve = (file, specifier) =>
  posix.join(posix.dirname(file), specifier).replace(/\.js$/, '.ts');
const engineOf = (path) => /^engine\/(\w+)\//.exec(path)?.[1];

function faultOf(file, specifier, typeOnly) {
  if (specifier.startsWith('.')) {
    const target = resolve(file, specifier);
    if (folderOf(target) !== folderOf(file) && layerOf(target) >= layerOf(file))
      return 'which is not in an earlier layer';
    if (engineOf(target) && engineOf(target) !== engineOf(file) && file !== 'engine/select.ts') {
      return 'but only engine/select.ts may reach into an engine';
    }
  }
  if (typeOnly || ['node', 'mpi', 'cli'].includes(folderOf(file))) return undefined;
  if (specifier.startsWith('node:')) return 'which a browser lacks';
  if (!specifier.startsWith('@tensorflow/')) return undefined;
  if (folderOf(file) === 'layers' && specifier === '@tensorflow/tfjs') return undefined;
  if (specifier !== '@tensorflow/tfjs-core') return 'but a page may ship only tfjs-core';
  return /^(tree|engine\/simd)\/(?!index)/.test(file) ? 'but workers may load it' : undefined;
}

/** The shortest chain of imports that leads from `start` back to `start`, if there is one. */
function cycleThrough(start, imports) {
  const chains = new Map([[start, [start]]]);
  // A breadth-first search: a map's loop also visits the entries added during it.
  for (const [file, chain] of chains) {
    for (const target of imports.get(file) ?? []) {
      if (target === start) return chain;
      if (!chains.has(target)) chains.set(target, [...chain, target]);
    }
  }
  return undefined;
}

/** By file, the files of `src` that it imports: statically, dynamically or for types only. */
const imports = new Map();

for (const name of readdirSync('src', { recursive: true }).filter((each) => each.endsWith('.ts'))) {
  const file = name.replaceAll('\\', '/');
  const text = readFileSync(`src/${file}`, 'utf8');
  const faults = layerOf(file) < 0 ? ['is in no layer'] : [];
  imports.set(file, []);
  for (const { fileName, pos } of ts.preProcessFile(text).importedFiles) {
    const typeOnly = text.startsWith('import type', text.lastIndexOf('import', pos));
    const fault = faultOf(file, fileName, typeOnly);
    if (fault) faults.push(`imports ${fileName}, ${fault}`);
    if (fileName.startsWith('.')) imports.get(file).push(resolve(file, fileName));
  }
  for (const fault of faults) console.error(`src/${file} ${fault}.`);
  if (faults.length > 0) process.exitCode = 1;
}

const reported = new Set();
for (const file of imports.keys()) {
  const cycle = reported.has(file) ? undefined : cycleThrough(file, imports);
  if (!cycle) continue;
  for (const member of cycle) reported.add(member);
  console.error(`Import cycle: ${[...cycle, file].map((each) => `src/${each}`).join(' -> ')}`);
  process.exitCode = 1;
}
