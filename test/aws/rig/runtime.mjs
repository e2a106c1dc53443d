import { Writable } from 'node:stream';
import { pathToFileURL } from 'node:url';

// Lambda's runtime, as far as the functions use it. Events come, and answers go, over the channel to the rig.

const streaming = new WeakSet();
globalThis.awslambda = {
  streamifyResponse(handler) {
    streaming.add(handler);
    return handler;
  },
  HttpResponseStream: { from: (stream, metadata) => Object.assign(stream, { metadata }) },
};

const [file, name] = process.argv[2].split('.');
const loading = import(pathToFileURL(`${file}.js`));

function responseStream() {
  const stream = new Writable({
    write(chunk, _, done) {
      // As on Lambda, the status and headers go with the first write, and never without one.
      process.send({ metadata: stream.metadata, chunk }, () => done());
      stream.metadata = undefined;
    },
  });
  return stream;
}

process.on('message', async (event) => {
  try {
    const handler = (await loading)[name];
    const value = await (streaming.has(handler) ? handler(event, responseStream(), {}) : handler(event, {}));
    process.send({ result: JSON.stringify(value ?? null) });
  } catch (error) {
    process.send({ error: { errorType: error.name, errorMessage: error.message, trace: error.stack } });
  }
});
process.on('disconnect', () => process.exit());
