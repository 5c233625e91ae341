// The package's index pulls in six other generators and Node's crypto; only this one is needed.
declare module 'seedrandom/lib/alea.js' {
  export default function alea(seed: string): () => number;
}
