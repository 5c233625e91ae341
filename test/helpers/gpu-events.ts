import { methodSpies } from './method-spies.js';

/**
 * Lists what `work` asks of WebGPU, in order, by wrapping WebGPU itself. An event is a `submit` with its
 * `dispatches`, a `map` that asks for a readback, or a `read` of one that has arrived.
 * `onEvent` is called after each, with the list so far.
 */
export async function withEvents(work, onEvent = (_events) => {}) {
  const events = [];
  const note = (event) => {
    events.push(event);
    onEvent(events);
  };
  const { wrap, restore } = methodSpies();
  const entriesOf = new WeakMap();
  const mapped = new WeakSet();
  let [name, entries, dispatches] = [undefined, undefined, []];
  wrap(GPUDevice, 'createBindGroup', (_, [{ entries }], group) => entriesOf.set(group, entries));
  wrap(GPUComputePassEncoder, 'setPipeline', (_, [pipeline]) => {
    name = pipeline.label;
  });
  wrap(GPUComputePassEncoder, 'setBindGroup', (_, [, group]) => {
    entries = entriesOf.get(group);
  });
  wrap(GPUComputePassEncoder, 'dispatchWorkgroups', (_, grid) =>
    dispatches.push({ name, grid, bindings: entries.map(({ resource }) => resource) }),
  );
  wrap(GPUQueue, 'submit', () => note({ kind: 'submit', dispatches: dispatches.splice(0) }));
  wrap(GPUBuffer, 'mapAsync', (buffer) => {
    mapped.add(buffer);
    note({ kind: 'map' });
  });
  wrap(GPUBuffer, 'getMappedRange', (buffer) => mapped.delete(buffer) && note({ kind: 'read' }));
  try {
    await work();
    return events;
  } finally {
    restore();
  }
}
