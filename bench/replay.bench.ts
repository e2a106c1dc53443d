import { percentile, report } from './measure.js';
import {
  cpuSeconds,
  get,
  indexRows,
  PYWB,
  type Running,
  serveFonds,
  servePywb,
  stopServers,
  storeOf,
  webData,
} from './replay-servers.js';

const CLIENTS = 4;
const ROUNDS = 3;

/** Asks for the paths in turn, whole passes of them, for about this long. Gives the server's CPU milliseconds a request. */
async function cost(server: Running, paths: string[], seconds: number): Promise<number> {
  const [before, end] = [cpuSeconds(server), performance.now() + seconds * 1000];
  let sent = 0;
  const client = async () => {
    while (performance.now() < end || sent % paths.length > 0) {
      const path = paths[sent++ % paths.length];
      const { status } = await get(server.url + path);
      if (status !== 200) throw new Error(`${server.url}${path} gave ${status}.`);
    }
  };
  await Promise.all(Array.from({ length: CLIENTS }, client));
  return ((cpuSeconds(server) - before) * 1000) / sent;
}

/** What a request for a page of iana.org costs the server, beside pywb. */
export default async function run(): Promise<void> {
  const files = [webData('pywb/iana.warc.gz')];
  const fonds = await serveFonds(storeOf(files));
  const pywb = PYWB ? await servePywb(files) : undefined;
  if (!pywb) console.log('  pywb is not measured: FONDS_PEER_PYWB is not set');
  const pages = await indexRows(fonds, 'url=*.iana.org&filter==status:200&filter==mime:text/html');
  const loads = {
    'exact CDX': pages.map(({ url }) => `/main/cdx?url=${encodeURIComponent(url)}`),
    'raw replay': pages.map(({ timestamp, url }) => `/main/${timestamp}id_/${url}`),
    'rewritten replay': pages.map(({ timestamp, url }) => `/main/${timestamp}mp_/${url}`),
  };
  // Two of the site's pages are over 100 kB, and would otherwise be most of what is measured.
  const isSmall = (_: string, index: number) => Number(pages[index]?.length) < 5000;
  const small = {
    'raw replay, small pages': loads['raw replay'].filter(isSmall),
    'rewritten replay, small pages': loads['rewritten replay'].filter(isSmall),
  };
  for (const paths of Object.values(loads)) await cost(fonds, paths, 4);
  for (const [name, paths] of Object.entries({ ...loads, ...small })) {
    const [ours, theirs]: [number[], number[]] = [[], []];
    for (let round = 0; round < ROUNDS; round++) {
      ours.push(await cost(fonds, paths, 1.5));
      if (pywb) theirs.push(await cost(pywb, paths, 1));
    }
    const [own, peer] = [percentile(ours, 0.5), percentile(theirs, 0.5)];
    report(`${name}: Fonds`, own, 'CPU ms a request');
    if (pywb)
      report(
        `${name}: share of pywb's ${peer.toFixed(2)} ms`,
        own / peer,
        `(${(peer / own).toFixed(1)} times as fast)`,
        0.2,
      );
  }
  stopServers();
}
