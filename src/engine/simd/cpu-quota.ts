// Reads a Linux container's CPU quota, which Node 20's `availableParallelism` ignores.

/** Returns the cores that the process's control group and its ancestors allow, rounded up. */
export function cpuQuota(read: (path: string) => string): number {
  const textOf = (path: string): string => {
    try {
      return read(path);
    } catch {
      return '';
    }
  };
  const [, own = ''] =
    /^(?:0:|\d+:(?:\w+,)*cpu(?:,\w+)*):(.*)$/m.exec(textOf('/proc/self/cgroup')) ?? [];
  let cores = Infinity;
  let group = '';
  for (const name of own.split('/')) {
    group += `${name}/`;
    // Version 2 of control groups has both numbers in one file. No limit is "max" there, and -1 in version 1.
    const [quota, period] = (
      textOf(`/sys/fs/cgroup${group}cpu.max`) ||
      ['quota', 'period']
        .map((part) => textOf(`/sys/fs/cgroup/cpu${group}cpu.cfs_${part}_us`))
        .join(' ')
    ).split(' ');
    const share = Number(quota) / Number(period);
    if (share > 0) cores = Math.min(cores, Math.ceil(share));
  }
  return cores;
}
