// Apart from use-backend.ts, so that the command line can name the backends without loading tfjs.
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
