// A network turns pictures into embeddings, and a booster classifies those.
// Usage: node examples/embeddings.mjs [cpu | wasm | tensorflow | webgpu]
import * as tf from '@tensorflow/tfjs';
import { accuracy, GradientBoostingClassifier } from 'tfjs-ensemble';
import { useBackend } from 'tfjs-ensemble/node';

await useBackend(process.argv[2] ?? 'cpu');
const SIZE = 12;

/** Noisy stripes in one of four directions. Their phase varies, so no single pixel tells which. */
function pictures(count, seed) {
  const labels = Array.from({ length: count }, (_, index) => index % 4);
  const images = tf.tidy(() => {
    const angle = tf.tensor(labels, [count, 1, 1, 1]).mul(Math.PI / 4);
    const across = tf.range(0, SIZE).reshape([1, 1, SIZE, 1]).mul(angle.cos());
    const down = tf.range(0, SIZE).reshape([1, SIZE, 1, 1]).mul(angle.sin());
    const phase = tf.randomUniform([count, 1, 1, 1], 0, 2 * Math.PI, 'float32', seed);
    const noise = tf.randomNormal([count, SIZE, SIZE, 1], 0, 0.5, 'float32', seed);
    return across.add(down).mul(1.5).add(phase).sin().add(noise);
  });
  return { images, labels };
}

// Random filters keep the example free of downloads. A pretrained network goes in the same place.
const kernelInitializer = tf.initializers.heNormal({ seed: 1 });
const network = tf.sequential({
  layers: [
    tf.layers.conv2d({
      inputShape: [SIZE, SIZE, 1],
      filters: 16,
      kernelSize: 3,
      activation: 'relu',
      kernelInitializer,
    }),
    tf.layers.globalAveragePooling2d({}),
  ],
});

const [train, test] = [pictures(600, 1), pictures(200, 2)];
const embeddings = network.predict(train.images);
const booster = await new GradientBoostingClassifier({ nEstimators: 40 }).fit(
  embeddings,
  train.labels,
);

// From pixels to class indices, everything stays on the backend.
const best = tf.tidy(() => booster.predictTensor(network.predict(test.images)).argMax(1));
const predicted = Array.from(await best.data(), (index) => booster.classes[index]);
console.log(
  `Held-out accuracy on ${tf.getBackend()}: ${accuracy(test.labels, predicted).toFixed(3)}`,
);

tf.dispose([train.images, test.images, embeddings, best]);
booster.dispose();
network.dispose();
