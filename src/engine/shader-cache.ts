// Repairs tfjs's cache of WebGL shaders under the flag WEBGL_USE_SHAPES_UNIFORMS.
//
// With that flag, tensors of different shapes share a shader. tfjs 4.22 writes special code for
// vectors and matrices, but its cache key does not always say which code was written. For example,
// [1, 20000] and [20000, 1] get one key, and the later one is silently indexed as the earlier was.
// Every variant of the code is right if each row of a matrix is a row of its texture. So only such
// operands go on sharing shaders, and the others are keyed by their exact layout.
import type { GPGPUProgram, MathBackendWebGL } from '@tensorflow/tfjs-backend-webgl';
import * as tf from '@tensorflow/tfjs-core';
import { activeWebGL } from './device-health.js';

/** A tensor's texture, if it has one yet. `texShape` is [rows, columns] in values, not in texels. */
interface Texture {
  readonly texShape?: readonly number[];
  readonly isPacked?: boolean;
}

const repaired = new WeakSet<MathBackendWebGL>();

/** The length of an axis up to which tfjs never folds a new vector or matrix into a square. */
function longestUnfolded(): number {
  const flags = tf.env();
  const side = flags.getNumber('WEBGL_MAX_TEXTURE_SIZE');
  return Math.min(
    flags.getBool('WEBGL_AUTO_SQUARIFY_NARROW_TEXTURE_SHAPE') ? side / 2 : side,
    flags.getNumber('WEBGL_MAX_SIZE_FOR_NARROW_TEXTURE'),
  );
}

/** What the cache key must add for one operand. It is empty if the operand may share a shader. */
function layoutKey(shape: readonly number[], { texShape, isPacked }: Texture = {}): string {
  if (shape.filter((length) => length > 1).length > 2) return '';
  const columns = shape.at(-1) ?? 1;
  const isFolded = Math.max(...shape) > longestUnfolded();
  // A reshaped tensor keeps the texture of its old shape. A packed texture has an even width.
  const isReshaped = texShape && texShape[1] !== (isPacked ? columns + (columns % 2) : columns);
  return isFolded || isReshaped ? `${shape} in ${texShape} ${isPacked}` : '';
}

/**
 * Repairs the active backend if it is WebGL. The repair lasts, since the caller's own read of a
 * predicted tensor runs a shader too. It changes nothing while the flag is off.
 */
export function repairShaderCache(): void {
  const backend = activeWebGL();
  if (!backend || repaired.has(backend)) return;
  repaired.add(backend);
  const run = backend.runWebGLProgram.bind(backend);
  backend.runWebGLProgram = (program, inputs, ...rest) => {
    if (!program.enableShapeUniforms) return run(program, inputs, ...rest);
    const layouts = [
      ...inputs.map(({ shape, dataId }) => layoutKey(shape, backend.texData.get(dataId))),
      layoutKey(program.outputShape),
    ];
    // The key includes the program's code. Even an empty comment keeps the program apart from the
    // shaders that were cached before the repair.
    const keyed: GPGPUProgram = Object.create(program);
    keyed.userCode = `${program.userCode}\n// ${layouts.join(';')}\n`;
    return run(keyed, inputs, ...rest);
  };
}
