// Builds histograms by scattering points with additive blending (Scheuermann and Hensley, 2007).
// tf.bincount would read every row back to the host.
//
// Inputs, one value per texel: ids [rows, idsPerRow], offsets [rows], and four channels of [rows].
// Output, one RGBA texel per sum: texel (id + the row's offset) accumulates the row's channels.
import type { MathBackendWebGL } from '@tensorflow/tfjs-backend-webgl';
import * as tf from '@tensorflow/tfjs-core';
import { EnsembleError } from '../../../core/errors.js';
import { spans } from '../../../core/math.js';
import { type Kernel, runKernel } from './kernel.js';

/** The most points in a draw call, which keeps it far shorter than a driver's watchdog allows. */
const POINTS_PER_DRAW = 2 ** 20;
/** A texel's red, green, blue and alpha. */
const CHANNELS = 4;

/** Places a point at each id's output texel. Ids from `size` on land outside the viewport. */
const VERTEX = /* glsl */ `#version 300 es
precision highp float;
precision highp int;
uniform highp sampler2D inputs[${2 + CHANNELS}];
uniform int starts[${2 + CHANNELS}];
uniform int firstPoint;
uniform int idsPerRow;
uniform int size;
uniform ivec2 target;
flat out vec4 amounts;

float fetch(highp sampler2D from, int at) {
  int width = textureSize(from, 0).x;
  return texelFetch(from, ivec2(at % width, at / width), 0).x;
}
#define READ(index, at) fetch(inputs[index], starts[index] + at)

void main() {
  int point = firstPoint + gl_VertexID;
  int row = point / idsPerRow;
  int id = int(READ(0, point)) + int(READ(1, row));
  amounts = vec4(READ(2, row), READ(3, row), READ(4, row), READ(5, row));
  vec2 centre = (vec2(id % target.x, id / target.x) + 0.5) / vec2(target);
  gl_Position = vec4(id < size ? 2.0 * centre - 1.0 : vec2(4.0), 0.0, 1.0);
  gl_PointSize = 1.0;
}`;

const FRAGMENT = /* glsl */ `#version 300 es
precision highp float;
flat in vec4 amounts;
out vec4 sums;

void main() {
  sums = amounts;
}`;

interface Program {
  readonly program: WebGLProgram;
  /** An empty vertex array, since the shader needs only `gl_VertexID`. */
  readonly vertices: WebGLVertexArrayObject;
}

const programs = new WeakMap<MathBackendWebGL, Program>();

function compile(gl: WebGL2RenderingContext): Program {
  const program = gl.createProgram();
  for (const [type, source] of [
    [gl.VERTEX_SHADER, VERTEX],
    [gl.FRAGMENT_SHADER, FRAGMENT],
  ] as const) {
    const shader = gl.createShader(type) as WebGLShader;
    gl.shaderSource(shader, source);
    gl.compileShader(shader);
    gl.attachShader(program, shader);
  }
  gl.linkProgram(program);
  if (!gl.getProgramParameter(program, gl.LINK_STATUS)) {
    const log = gl.getProgramInfoLog(program);
    throw new EnsembleError('ENGINE_FAILED', `WebGL refused the histogram shader: ${log}`);
  }
  return { program, vertices: gl.createVertexArray() };
}

/** The output's shape is [size, 2, 2], which tfjs packs as one texel per id. */
const kernel: Kernel<{ size: number }> = {
  name: 'EnsembleHistogram',
  run(backend, inputs, { size }) {
    const { gpgpu, texData } = backend;
    const gl = gpgpu.gl as WebGL2RenderingContext;
    const compiled = programs.get(backend) ?? compile(gl);
    programs.set(backend, compiled);
    const uniform = (name: string) => gl.getUniformLocation(compiled.program, name);

    // Uploading and unpacking run tfjs's own programs, so they come before any GL state is set.
    const unpacked = inputs.map((input) => {
      backend.uploadToGPU(input.dataId);
      return texData.get(input.dataId).isPacked ? unpack(backend, input) : input;
    });
    const out = backend.makeTensorInfo([size, 2, 2], 'float32');
    texData.get(out.dataId).isPacked = true;
    const texture = backend.getTexture(out.dataId);
    const [height, width] = texData.get(out.dataId).texShape as [number, number];
    // Unused channels repeat the last input, and `blendChannels` drops their sums.
    const sources = Array.from(
      { length: 2 + CHANNELS },
      (_, unit) => unpacked[Math.min(unit, unpacked.length - 1)].dataId,
    );

    gpgpu.setOutputPackedMatrixTexture(texture, height, width);
    gl.clearBufferfv(gl.COLOR, 0, [0, 0, 0, 0]);
    gl.useProgram(compiled.program);
    gl.bindVertexArray(compiled.vertices);
    for (const [unit, id] of sources.entries()) {
      gl.activeTexture(gl.TEXTURE0 + unit);
      gl.bindTexture(gl.TEXTURE_2D, backend.getTexture(id));
    }
    const [points, rows] = inputs.map(({ shape }) => tf.util.sizeFromShape(shape));
    gl.uniform1iv(uniform('inputs'), [...sources.keys()]);
    gl.uniform1iv(
      uniform('starts'),
      sources.map((id) => texData.get(id).slice?.flatOffset ?? 0),
    );
    gl.uniform1i(uniform('idsPerRow'), points / rows);
    gl.uniform1i(uniform('size'), size);
    gl.uniform2i(uniform('target'), Math.ceil(width / 2), Math.ceil(height / 2));
    gl.enable(gl.BLEND);
    gl.blendEquation(gl.FUNC_ADD);
    gl.blendFunc(gl.ONE, gl.ONE);
    for (const [start, end] of spans(points, POINTS_PER_DRAW)) {
      gl.uniform1i(uniform('firstPoint'), start);
      gl.drawArrays(gl.POINTS, 0, end - start);
      gl.flush();
    }
    gl.disable(gl.BLEND);
    for (const [index, input] of unpacked.entries())
      if (input !== inputs[index]) backend.disposeIntermediateTensorInfo(input);
    return out;
  },
};

/** Returns a copy with one value per texel. tfjs unpacks a program's input unless told not to. */
function unpack(backend: MathBackendWebGL, input: tf.TensorInfo): tf.TensorInfo {
  const userCode = 'void main() { setOutput(getXAtOutCoords()); }';
  const program = { variableNames: ['x'], outputShape: input.shape, userCode };
  return backend.runWebGLProgram(program, [input], input.dtype);
}

/** `sumChannels` for WebGL. Each run of the kernel sums up to four channels. */
export function blendChannels(
  ids: tf.Tensor,
  offsets: tf.Tensor,
  channels: readonly tf.Tensor[],
  size: number,
): tf.Tensor {
  const sums = spans(channels.length, CHANNELS).map(([start, end]) => {
    const texels = runKernel(kernel, [ids, offsets, ...channels.slice(start, end)], { size });
    return tf.slice(tf.transpose(tf.reshape(texels, [size, CHANNELS])), 0, end - start);
  });
  return tf.concat(sums);
}
