// A worker that reports which backends it has: `{ name, missing }`, or `{ name, device, isSoftware }`.
// It is apart from the page since starting a driver can take seconds.
import {
  isSoftwareAdapter,
  isSoftwareRenderer,
  rendererOf,
} from '../../../src/engine/software-adapter.ts';

function probeWebgl() {
  if (!self.OffscreenCanvas) return { missing: 'This browser cannot use WebGL in a worker.' };
  const gl = new OffscreenCanvas(1, 1).getContext('webgl2');
  if (!gl) return { missing: 'WebGL 2 is turned off, or the graphics driver is blocked.' };
  const device = rendererOf(gl);
  return { device, isSoftware: isSoftwareRenderer(device) };
}

async function probeWebgpu() {
  if (!isSecureContext) return { missing: 'WebGPU needs a page on HTTPS or localhost.' };
  if (!navigator.gpu) return { missing: 'This browser has no WebGPU, or has it turned off.' };
  const adapter = await navigator.gpu.requestAdapter({ powerPreference: 'high-performance' });
  if (!adapter) return { missing: 'This browser has WebGPU, but found no GPU that it may use.' };
  const { vendor, architecture, description } = adapter.info ?? {};
  const device = [vendor, architecture, description].join(' ').trim();
  return { device, isSoftware: isSoftwareAdapter(adapter.info) };
}

async function describe(name, probe) {
  try {
    return { name, ...(await probe()) };
  } catch (error) {
    return { name, missing: `The browser refused it: ${error.message}` };
  }
}

Promise.all([describe('webgl', probeWebgl), describe('webgpu', probeWebgpu)]).then((found) =>
  postMessage(found),
);
