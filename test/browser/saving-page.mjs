import '@tensorflow/tfjs-backend-cpu';
import * as tf from '@tensorflow/tfjs-core';
import { fromJSON, loadModel } from '../../src/index.js';

export const save = async (text, url) => void (await fromJSON(text).save(url));

export const load = (source) => loadModel(source).then(JSON.stringify, (error) => error.code);

export const loadFiles = (files) =>
  load(tf.io.browserFiles(files.map(([name, bytes]) => new File([Uint8Array.from(bytes)], name))));
