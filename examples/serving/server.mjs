// node examples/serving/server.mjs model.bin [port]
// POST a JSON array of rows, and get each row's probabilities or predicted values.
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { EnsembleError } from 'tfjs-ensemble';
import { loadModelFile } from 'tfjs-ensemble/node';

const [path, port = 8080] = process.argv.slice(2);
// Every request shares this one model, and the process's one pool of threads.
const model = await loadModelFile(path);

async function answer(request) {
  try {
    const rows = await json(request);
    return [200, await (model.predictProba?.(rows) ?? model.predict(rows))];
  } catch (error) {
    const isClients =
      error instanceof SyntaxError ||
      (error instanceof EnsembleError && error.code === 'INVALID_DATA');
    return [isClients ? 400 : 500, { error: error.message }];
  }
}

const server = createServer(async (request, response) => {
  const [status, body] = await answer(request);
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
});
server.listen(port, '127.0.0.1', () => console.log(`http://127.0.0.1:${server.address().port}`));
