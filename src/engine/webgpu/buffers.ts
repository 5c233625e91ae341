import type { Gpu } from './gpu.js';

/** Owns one fit's GPU buffers. */
export class Buffers {
  private readonly gpu: Gpu;
  private readonly owned = new Set<GPUBuffer>();
  private readonly named = new Map<string, GPUBuffer>();

  constructor(gpu: Gpu) {
    this.gpu = gpu;
  }

  /** Returns a buffer of zeros. */
  create(
    label: string,
    size: number,
    usage = GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_SRC,
  ): GPUBuffer {
    this.gpu.checkFits(label, size);
    const buffer = this.gpu.device.createBuffer({
      label,
      size,
      usage: usage | GPUBufferUsage.COPY_DST,
    });
    this.owned.add(buffer);
    return buffer;
  }

  upload(label: string, data: ArrayBufferView, usage?: number): GPUBuffer {
    const buffer = this.create(label, data.byteLength, usage);
    this.write(buffer, data);
    return buffer;
  }

  /** Returns the first `size` bytes of the buffer with this label, which is replaced when it is too small. */
  reuse(label: string, size: number, usage?: number): { buffer: GPUBuffer; size: number } {
    let buffer = this.named.get(label);
    if (!buffer || buffer.size < size) {
      if (buffer) this.destroy(buffer);
      const roomy = Math.min(2 * size, this.gpu.bindingBytes);
      buffer = this.create(label, Math.max(size, roomy - (roomy % 4)), usage);
      this.named.set(label, buffer);
    }
    return { buffer, size };
  }

  /** Sends a kernel's arguments. Each label can be sent once per submission. */
  send(label: string, data: ArrayBufferView, usage?: number): GPUBufferBinding {
    const binding = this.reuse(label, data.byteLength, usage);
    this.write(binding.buffer, data);
    return binding;
  }

  destroy(buffer: GPUBuffer): void {
    this.owned.delete(buffer);
    buffer.destroy();
  }

  dispose(): void {
    for (const buffer of this.owned) this.destroy(buffer);
  }

  write(target: GPUBuffer, { buffer, byteOffset, byteLength }: ArrayBufferView, offset = 0): void {
    this.gpu.device.queue.writeBuffer(target, offset, buffer, byteOffset, byteLength);
  }
}
