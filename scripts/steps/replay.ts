import { readFile, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';

const wombat = (name: string) =>
  readFile(createRequire(import.meta.url).resolve(`@webrecorder/wombat/dist/${name}`), 'utf8');
const own = (name: string) => readFile(`lib/replay/browser/${name}`, 'utf8');

/** A function round our script keeps its names from the archived page's. */
const after = async (library: string, name: string) => `${await wombat(library)}\n;(() => {\n${await own(name)}})();\n`;

/** What replay sends to browsers. */
export default async function replayAssets(): Promise<void> {
  const assets = {
    'page.js': after('wombat.js', 'page.js'),
    'worker.js': after('wombatWorkers.js', 'worker.js'),
    'wombatWorkers.js': wombat('wombatWorkers.js'),
    'frame.js': own('frame.js'),
    'globals.js': own('globals.js'),
    'style.css': own('style.css'),
  };
  for (const [name, text] of Object.entries(assets)) await writeFile(`dist/assets/replay-${name}`, await text);
}
