// Maps a page just above the C heap, so that it cannot grow. V8 does the same in a few processes, by chance.
const PAGE = 4096;
const PRIVATE_ANONYMOUS_FIXED_NOREPLACE = 0x100022;

if (require('node:worker_threads').isMainThread) {
  const libc = require('koffi').load('libc.so.6');
  const end = Number(libc.func('intptr_t sbrk(intptr_t)')(0));
  const map = libc.func('intptr_t mmap(intptr_t, size_t, int, int, int, int64_t)');
  map((Math.ceil(end / PAGE) + 1) * PAGE, PAGE, 0, PRIVATE_ANONYMOUS_FIXED_NOREPLACE, -1, 0);
}
