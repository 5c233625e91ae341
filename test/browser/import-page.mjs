// The page's side of the tests of imported models.
import { gaps, importCase } from '../helpers/import-check.mjs';

export { start } from './gpu-page.mjs';

/** Takes text, which crosses to a page far faster than objects do. */
export function check(json, engine) {
  const each = JSON.parse(json);
  const file = Uint8Array.from(atob(each.file), (char) => char.charCodeAt(0));
  return gaps(importCase({ ...each, file }), each, engine);
}
