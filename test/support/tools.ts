import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { escapeXml } from '../../lib/formats/xml.js';
import { BIN, tempFile, tempFolder } from './fonds.js';

export interface OperationSketch {
  command: string;
  /** Attributes, such as `fonds:batch="list"`. */
  attributes?: string;
  /** XML inside `inputs`, in place of what the placeholders suggest. */
  inputs?: string;
}

/** A toolspec in which `${input}` and `${other}` are inputs, `${output}` an output, and `${p}` a parameter. */
export function toolspec(operations: Record<string, string | OperationSketch>, attributes = '') {
  const written = Object.entries(operations).map(([name, given]) => {
    const { command, attributes: own = '', inputs } = typeof given === 'string' ? { command: given } : given;
    const usual = '<input name="input" required="true"/><input name="other" required="true"/><parameter name="p"/>';
    return `<operation name="${name}" ${own}><command>${escapeXml(command)}</command><inputs>${inputs ?? usual}</inputs>
      <outputs><output name="output" required="true"><extension>txt</extension></output></outputs></operation>`;
  });
  return `<tool xmlns="http://scape-project.eu/tool" xmlns:fonds="urn:fonds:toolspec" name="any" version="1.0" ${attributes}>
    <operations>${written.join('')}</operations></tool>`;
}

/** A folder with files, a store and a folder of toolspecs, in which control files are run by the built command. */
export function toolBench(files: Record<string, string | Buffer>, toolspecs: string, home = tempFolder()) {
  const folder = tempFolder();
  for (const [name, content] of Object.entries(files)) tempFile(name, content, folder);
  function start(control: string | Buffer, args: string[] = [], env = {}) {
    const file = tempFile('control.txt', control);
    const command = [BIN, 'tool', 'run', file, '--toolspecs', toolspecs, '--home', home, '--workers', '1', '--json'];
    return spawn(process.execPath, [...command, ...args], { cwd: folder, env: { PATH: process.env.PATH, ...env } });
  }
  async function run(...args: Parameters<typeof start>) {
    const child = start(...args);
    const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
    const results = stdout
      .split('\n')
      .filter(Boolean)
      .map((line) => JSON.parse(line));
    return { code, stderr, results: results.sort((a, b) => a.line - b.line) };
  }
  return { folder, home, start, run };
}

export function toolspecFolder(specs: Record<string, string>) {
  const folder = tempFolder();
  for (const [name, xml] of Object.entries(specs)) tempFile(`${name}.xml`, xml, folder);
  return folder;
}
