// Model files of other libraries, each with rows and that library's outputs for them.
import { existsSync, readdirSync, readFileSync } from 'node:fs';

// Their data states no licence, so they are kept beside the checkout and not in it.
const folder = new URL('../../../shared/models/', import.meta.url);

export const hasRealModels = existsSync(folder);
export const REFUSED = 'cat_categorical_ctr.json';

export function realModels() {
  const names = hasRealModels ? readdirSync(folder) : [];
  return names
    .filter((name) => name.endsWith('.cases.json'))
    .map((name) => {
      const { model, ...cases } = JSON.parse(readFileSync(new URL(name, folder)));
      // Rows hold codes, but this file has the categories' names, and so takes those.
      if (model === 'xgb_categorical_frame.json')
        cases.rows = cases.rows.map((row) => row.map((x, i) => cases.categories[i]?.[x] ?? x));
      return { ...cases, name: model, file: readFileSync(new URL(model, folder)) };
    });
}
