// Opens the native addon on one thread, and gives its loops to that thread's WebAssembly instance.

/** A checked binary, and which of its forms to run. */
export interface Addon {
  readonly path: string;
  readonly instructions: 'avx2' | 'baseline';
}

/** `view` starts at the memory's first byte, and the other arguments are addresses in it. */
type Loop = (view: Uint8Array, training: number, task: number, scratch: number) => void;

interface NativeLoops {
  readonly sumRows: Loop;
  readonly divideRows: Loop;
  adviseHugePages(memory: Uint8Array): void;
  discardPages(memory: Uint8Array): void;
}

/** Returns the loops for each instruction set that this processor has. */
export function openAddon(path: string): Partial<Record<Addon['instructions'], NativeLoops>> {
  const module = { exports: {} };
  process.dlopen(module, path);
  return module.exports;
}

export function loopsOf(addon?: Addon): NativeLoops | undefined {
  return addon && openAddon(addon.path)[addon.instructions];
}

/** What kernels/addon.ts imports. */
export function importsOf(memory: WebAssembly.Memory, addon?: Addon): WebAssembly.Imports {
  const loops = loopsOf(addon);
  let view = new Uint8Array(0);
  const bind = (loop?: Loop) => (training: number, task: number, scratch: number) => {
    // A shared memory never moves. Another may move when it grows, and that empties its views.
    if (view.length === 0) view = new Uint8Array(memory.buffer);
    loop?.(view, training, task, scratch);
  };
  const loaded = loops ? 1 : 0;
  return { addon: { loaded, sumRows: bind(loops?.sumRows), divideRows: bind(loops?.divideRows) } };
}
