import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';

// Imports point down only. The rules are those of docs/architecture.md.

const LAYERS: Record<string, number> = {
  base: 0,
  formats: 1,
  ports: 2,
  jobs: 3,
  archive: 4,
  feature: 5,
  api: 6,
  cli: 7,
  entry: 8,
};
const OWN_AREAS = ['formats', 'ports', 'jobs', 'archive', 'api', 'cli', 'stacks'];

/** `archive`, `hosts/aws`, a feature's folder, `base` for the files at the top of lib/, or `entry`. */
function areaOf(path: string): string {
  const [top, folder = '', next] = path.split('/');
  if (top !== 'lib') return top === 'package.json' ? 'base' : 'entry';
  return next === undefined ? 'base' : folder === 'hosts' ? `hosts/${next}` : folder;
}

const isHost = (area: string) => area.startsWith('hosts/');
const isFeature = (area: string) => !OWN_AREAS.includes(area) && !isHost(area) && area !== 'base' && area !== 'entry';
const layerOf = (area: string) => LAYERS[isFeature(area) ? 'feature' : area] ?? Infinity;

function isAllowed(from: string, to: string, target: string): boolean {
  if (from === to || from === 'entry') return true;
  if (isHost(from)) return ['base', 'ports', 'jobs'].includes(to) || target === 'lib/formats/streams.js';
  if (from === 'stacks') return to === 'base' || /\/names\.js$/.test(target) || target === 'lib/ports/runner.js';
  return layerOf(to) < layerOf(from) || (isFeature(from) && isFeature(to));
}

const faults: string[] = [];
const featureImports = new Map<string, Set<string>>();
const files = ['lib', 'bin', 'functions']
  .filter(existsSync)
  .flatMap((top) =>
    readdirSync(top, { recursive: true }).map((name) => `${top}/${String(name).replaceAll('\\', '/')}`),
  );
for (const file of files.filter((name) => name.endsWith('.ts'))) {
  const from = areaOf(file);
  for (const [, specifier = ''] of readFileSync(file, 'utf8').matchAll(/(?:\bfrom|\bimport)\s*\(?\s*'([^']+)'/g)) {
    if (/^@aws-sdk\/|^@opensearch-project\//.test(specifier) && from !== 'hosts/aws')
      faults.push(`${file} imports ${specifier}; only lib/hosts/aws may`);
    if (!specifier.startsWith('.')) continue;
    const target = posix.join(posix.dirname(file), specifier);
    const to = areaOf(target);
    if (!isAllowed(from, to, target)) faults.push(`${file} imports ${target}, against the direction of the layers`);
    if (isFeature(from) && isFeature(to) && from !== to)
      featureImports.set(from, (featureImports.get(from) ?? new Set()).add(to));
  }
}

function findCycle(path: string[]): string[] | undefined {
  for (const next of featureImports.get(path.at(-1) ?? '') ?? []) {
    const cycle = path.includes(next) ? [...path, next] : findCycle([...path, next]);
    if (cycle) return cycle;
  }
  return undefined;
}
const cycle = [...featureImports.keys()].map((feature) => findCycle([feature])).find(Boolean);
if (cycle) faults.push(`Features import one another in a cycle: ${cycle.join(' > ')}`);

for (const fault of faults) console.error(fault);
process.exitCode = faults.length > 0 ? 1 : 0;
