// This file is separate from use-backend.ts so that the command line can list the backends without
// loading tfjs.

/** A tfjs backend that `useBackend` can load in Node. */
export type BackendName = 'cpu' | 'wasm' | 'tensorflow' | 'webgpu';

const PACKAGES: Record<BackendName, string> = {
  cpu: '@tensorflow/tfjs',
  wasm: '@tensorflow/tfjs-backend-wasm',
  tensorflow: '@tensorflow/tfjs-node',
  webgpu: 'webgpu @tensorflow/tfjs-backend-webgpu',
};

export const BACKENDS = Object.keys(PACKAGES) as readonly BackendName[];

export function installCommand(name: BackendName): string {
  return `npm install ${PACKAGES[name]}`;
}
