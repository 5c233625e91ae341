// Model files of other libraries, each with rows and that library's outputs for them.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';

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

/** What test/fixtures/boosters/make.py wrote. A name is like "xgboost-3.4 dart". */
export function madeModels() {
  const fixtures = new URL('../fixtures/boosters/', import.meta.url);
  return readdirSync(fixtures)
    .filter((name) => name.endsWith('.json.gz'))
    .flatMap((name) =>
      JSON.parse(gunzipSync(readFileSync(new URL(name, fixtures)))).map((each) => ({
        ...each,
        name: `${name.replace('.json.gz', '')} ${each.name}`,
        file: each.file.base64 ? Buffer.from(each.file.base64, 'base64') : each.file,
      })),
    );
}

/** One model for each objective: older versions of XGBoost differ only in how they are read. */
export function latestModels() {
  return madeModels().filter(({ name, refused }) => !refused && !/^xgboost-(?!3\.4)/.test(name));
}
