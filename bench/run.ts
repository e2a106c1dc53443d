import { readdirSync } from 'node:fs';
import { machine } from './measure.js';

// Each NAME.bench.ts exports one benchmark. `npm run bench -- NAME...` runs those named, and `all` every one.
const known = readdirSync(new URL('.', import.meta.url)).flatMap((file) => /^(.+)\.bench\.ts$/.exec(file)?.[1] ?? []);
const asked = process.argv.slice(2);
const names = asked.includes('all') ? known : asked.length > 0 ? asked : ['main-job'];
const unknown = names.find((name) => !known.includes(name));
if (unknown) throw new Error(`There is no benchmark ${unknown}. There are ${known.join(', ')} and all.`);

console.log(machine());
for (const name of names) {
  console.log(`\n${name}`);
  await (await import(`./${name}.bench.ts`)).default();
}
