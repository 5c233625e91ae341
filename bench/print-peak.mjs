// Preloaded, to print a process's peak memory as it ends.
import { readFileSync } from 'node:fs';

process.on('exit', () => {
  // On Linux, maxRSS starts from the parent's.
  const peakKiB =
    process.platform === 'linux'
      ? Number(/VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))[1])
      : process.resourceUsage().maxRSS;
  console.log(JSON.stringify({ peakKiB }));
});
