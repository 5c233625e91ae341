// node bench/onnx-server.mjs model.onnx
// What examples/serving/server.mjs does for rows of numbers, on onnxruntime-node.
import { createServer } from 'node:http';
import { createRequire } from 'node:module';
import { json } from 'node:stream/consumers';

const ort = createRequire(new URL('../.tools/js-peers/package.json', import.meta.url))(
  'onnxruntime-node',
);
const session = await ort.InferenceSession.create(process.argv[2]);

const server = createServer(async (request, response) => {
  const rows = await json(request);
  const width = rows[0].length;
  const cells = new Float32Array(rows.length * width);
  for (const [row, values] of rows.entries()) cells.set(values, row * width);
  const input = new ort.Tensor(cells, [rows.length, width]);
  const { data } = (await session.run({ [session.inputNames[0]]: input })).probabilities;
  const body = rows.map((_, row) => [data[2 * row], data[2 * row + 1]]);
  response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(body));
});
server.listen(0, '127.0.0.1', () => console.log(`http://127.0.0.1:${server.address().port}`));
