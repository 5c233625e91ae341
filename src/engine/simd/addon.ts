// Finds the optional native addon, which is beside this module, and decides whether it may run.
import { messageOf } from '../../core/errors.js';
import { node } from '../../core/runtime.js';
import { BUILT_ADDON, TRAINING_WORKER_SOURCE } from './generated-addon.js';
import { type Addon, importsOf, loopsOf, openAddon } from './native-loops.js';
import type { Link } from './platform.js';

/** The addon to use, or the reason why WebAssembly runs alone. */
export interface AddonStatus {
  readonly addon?: Addon;
  readonly reason?: string;
}

const VARIABLE = 'TFJS_ENSEMBLE_ADDON';
/** These mean that the file was left out or is forbidden, as by a bundler or Node's permissions. */
const EXPECTED_FAULTS = ['ENOENT', 'ERR_ACCESS_DENIED', 'ERR_DLOPEN_DISABLED'];

function load({ arch, platform, getBuiltinModule, emitWarning }: NodeJS.Process): AddonStatus {
  if (!BUILT_ADDON) return { reason: 'this copy of the package was built without the addon' };
  const { file, target, sha256 } = BUILT_ADDON;
  if (target !== `${platform}-${arch}`) return { reason: `the addon was built for ${target}` };
  // Bundlers would follow `new URL(file, import.meta.url)`.
  const here: string | undefined = import.meta.filename;
  if (!here) return { reason: 'a bundle cannot find the addon' };
  const { dirname, join } = getBuiltinModule('node:path');
  const path = join(dirname(here), file);
  try {
    // Opening a damaged binary can kill the process, so its bytes are checked first.
    const bytes = getBuiltinModule('node:fs').readFileSync(path);
    if (getBuiltinModule('node:crypto').createHash('sha256').update(bytes).digest('hex') !== sha256)
      throw new Error('it is not the file that this package was built with. Install it again');
    return { addon: { path, instructions: openAddon(path).avx2 ? 'avx2' : 'baseline' } };
  } catch (error) {
    const reason = `${path} cannot be used: ${messageOf(error)}`;
    if (!EXPECTED_FAULTS.includes((error as NodeJS.ErrnoException).code ?? ''))
      emitWarning(`tfjs-ensemble trains on WebAssembly alone, since ${reason}`);
    return { reason };
  }
}

let loaded: AddonStatus | undefined;

/** Loads the addon once. The environment variable is read at every call. */
export function addonStatus(): AddonStatus {
  // Deno would stop to ask for permissions.
  if (!node || node.versions.deno || node.versions.bun)
    return { reason: 'the addon needs Node 20.16 or later' };
  const setting = node.env[VARIABLE]?.toLowerCase() ?? '';
  if (['off', '0', 'false'].includes(setting)) return { reason: `${VARIABLE} turns the addon off` };
  loaded ??= load(node);
  if (setting !== 'baseline' || !loaded.addon) return loaded;
  return { addon: { ...loaded.addon, instructions: 'baseline' } };
}

/** A smaller memory gains less from huge pages than it costs to clear them. */
const MIN_BYTES_FOR_HUGE_PAGES = 2 ** 24;
/** A finished job gives back the memory above this, so that it does not add to the next step's peak. */
const BYTES_KEPT_WHEN_IDLE = 2 ** 27;
const links = new Map<Addon['instructions'] | undefined, Link>();

/** Links the training binary to the addon, or to nothing where that may not run. */
export function linkAddon(): Link {
  const { addon } = addonStatus();
  const known = links.get(addon?.instructions);
  if (known) return known;
  const loops = loopsOf(addon);
  const link: Link = {
    addon,
    workerSource: TRAINING_WORKER_SOURCE,
    imports: (memory) => importsOf(memory, addon),
    onGrow({ buffer }) {
      if (buffer.byteLength >= MIN_BYTES_FOR_HUGE_PAGES)
        loops?.adviseHugePages(new Uint8Array(buffer));
    },
    onIdle({ buffer }) {
      if (buffer.byteLength > BYTES_KEPT_WHEN_IDLE)
        loops?.discardPages(new Uint8Array(buffer, BYTES_KEPT_WHEN_IDLE));
    },
  };
  links.set(addon?.instructions, link);
  return link;
}
