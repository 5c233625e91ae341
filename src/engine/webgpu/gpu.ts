import * as tf from '@tensorflow/tfjs-core';
import { EnsembleError, messageOf, outOfMemory } from '../../core/errors.js';
import { checkNotLost } from '../device-health.js';

/** The part of tfjs's WebGPUBackend that is used, so that its package need not be imported. */
interface Backend extends tf.KernelBackend {
  readonly device: GPUDevice;
  readonly tensorMap: { get(id: object): { resource: GPUBuffer; dtype: tf.DataType } };
  uploadToGPU(id: object): void;
  makeTensorInfo(shape: number[], dtype: tf.DataType): tf.TensorInfo;
  ensureCommandEncoderReady(): void;
  endComputePassEncoder(): void;
  submitQueue(): void;
}

/** A compute shader whose entry point is `main`, and whose bindings count up from 0. */
export interface Shader {
  readonly name: string;
  readonly code: string;
}

export type Binding = GPUBuffer | GPUBufferBinding;

/** A shader with its buffers, ready to be dispatched any number of times. */
export interface BoundKernel {
  readonly pipeline: GPUComputePipeline;
  readonly bindGroup: GPUBindGroup;
}

const devices = new WeakMap<GPUDevice, Gpu>();

/** tfjs's own device, with this library's pipelines on it. */
export class Gpu {
  readonly device: GPUDevice;
  /** The largest buffer that a shader can see. */
  readonly bindingBytes: number;
  private readonly backend: Backend;
  /** By the shader's code. */
  private readonly pipelines = new Map<string, GPUComputePipeline>();

  static active(): Gpu {
    const backend = tf.backend() as Backend;
    const gpu = devices.get(backend.device) ?? new Gpu(backend);
    devices.set(backend.device, gpu);
    return gpu;
  }

  private constructor(backend: Backend) {
    this.backend = backend;
    this.device = backend.device;
    const { maxStorageBufferBindingSize, maxBufferSize } = this.device.limits;
    // Shaders index with 32 bits.
    this.bindingBytes = Math.min(maxStorageBufferBindingSize, maxBufferSize, 2 ** 31);
  }

  checkFits(what: string, bytes: number): void {
    if (bytes > this.bindingBytes)
      throw outOfMemory(`In one GPU buffer, ${what}`, bytes, this.bindingBytes);
  }

  /** The buffer behind a tensor. Call `flushTensors` before submitting work that uses it. */
  bufferOf({ dataId }: tf.TensorInfo): GPUBuffer {
    this.backend.uploadToGPU(dataId);
    return this.backend.tensorMap.get(dataId).resource;
  }

  /** On this backend a cast to float32 only relabels a tensor, and its buffer keeps its integers. */
  withFloatBuffer(x: tf.Tensor2D): tf.Tensor2D {
    return this.backend.tensorMap.get(x.dataId).dtype === 'float32' ? x : tf.mul(x, 1);
  }

  /** A float32 tensor whose buffer holds whatever tfjs's pool last left in it. */
  emptyTensor(shape: [number, number]): tf.Tensor2D {
    return tf
      .engine()
      .makeTensorFromTensorInfo(this.backend.makeTensorInfo(shape, 'float32')) as tf.Tensor2D;
  }

  /** Submits the ops that tfjs has only recorded so far. */
  flushTensors(): void {
    this.backend.ensureCommandEncoderReady();
    this.backend.endComputePassEncoder();
    this.backend.submitQueue();
  }

  submit(record: (encoder: GPUCommandEncoder) => void): void {
    const encoder = this.device.createCommandEncoder();
    record(encoder);
    this.device.queue.submit([encoder.finish()]);
  }

  /** Compiles a shader off the calling thread. Otherwise its first `bind` compiles it. */
  async precompile(shader: Shader): Promise<void> {
    if (this.pipelines.has(shader.code)) return;
    const pipeline = await this.device.createComputePipelineAsync(this.describePipeline(shader));
    this.pipelines.set(shader.code, pipeline);
  }

  bind(shader: Shader, bindings: readonly Binding[]): BoundKernel {
    const { device, pipelines } = this;
    const pipeline =
      pipelines.get(shader.code) ?? device.createComputePipeline(this.describePipeline(shader));
    pipelines.set(shader.code, pipeline);
    const entries = bindings.map((each, binding) => ({
      binding,
      resource: 'buffer' in each ? each : { buffer: each },
    }));
    const layout = pipeline.getBindGroupLayout(0);
    return { pipeline, bindGroup: device.createBindGroup({ layout, entries }) };
  }

  /** Binds a shader and records one dispatch of it. */
  dispatch(
    encoder: GPUCommandEncoder,
    shader: Shader,
    bindings: readonly Binding[],
    x: number,
    y = 1,
  ): void {
    const { pipeline, bindGroup } = this.bind(shader, bindings);
    const pass = encoder.beginComputePass();
    pass.setPipeline(pipeline);
    pass.setBindGroup(0, bindGroup);
    pass.dispatchWorkgroups(x, y);
    pass.end();
  }

  /**
   * WebGPU throws nothing: a failed command just leaves garbage. This rejects if one fails in the
   * synchronous part of `work`. The scopes end there, since other jobs share their stack.
   */
  async watch<Result>(work: () => Result | Promise<Result>): Promise<Result> {
    const { device } = this;
    const filters: GPUErrorFilter[] = ['out-of-memory', 'validation', 'internal'];
    for (const filter of filters) device.pushErrorScope(filter);
    const outcome = Promise.allSettled([(async () => work())()]);
    const [internal, validation, memory] = await Promise.all(
      filters.map(() => device.popErrorScope()),
    );
    const [result] = await outcome;
    checkNotLost();
    if (memory)
      throw new EnsembleError('OUT_OF_MEMORY', `The GPU is out of memory: ${memory.message}`);
    const fault = validation ?? internal;
    if (!fault && result.status === 'fulfilled') return result.value;
    const cause = fault ?? (result.status === 'rejected' ? result.reason : undefined);
    if (cause instanceof EnsembleError) throw cause;
    throw new EnsembleError(
      'ENGINE_FAILED',
      `The GPU failed: ${fault?.message ?? messageOf(cause)}`,
      { cause },
    );
  }

  private describePipeline({ name: label, code }: Shader): GPUComputePipelineDescriptor {
    const module = this.device.createShaderModule({ label, code });
    return { label, layout: 'auto', compute: { module, entryPoint: 'main' } };
  }
}
