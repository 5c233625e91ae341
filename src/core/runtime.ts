// What the library takes from Node, where it runs there.

/** Node's modules are reached through this with no import, which a browser bundler would try to resolve. */
export const node =
  typeof globalThis.process?.getBuiltinModule === 'function' ? process : undefined;

type Codecs = Pick<typeof globalThis, 'TextEncoder' | 'TextDecoder'>;

/** Jest's jsdom environment has no text codecs of its own. */
export function textCodecs(): Codecs {
  return node && typeof TextEncoder !== 'function'
    ? (node.getBuiltinModule('node:util') as unknown as Codecs)
    : globalThis;
}
