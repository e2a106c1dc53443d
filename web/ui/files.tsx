import { useRef, useState } from 'preact/hooks';
import { messageOf } from '../../lib/errors.js';
import { useAddress } from '../addresses.js';
import { listingOf } from '../api/queries.js';
import type { UploadProgress } from '../api/upload.js';
import { bytes, count } from '../format.js';
import { Table } from './lists.js';
import { notify } from './notices.js';

/** A file, with its path below what was dropped or chosen. */
export interface Picked {
  file: File;
  path: string;
}

async function* walk(entry: FileSystemEntry): AsyncGenerator<Picked> {
  if (entry.isFile) {
    const file = await new Promise<File>((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject));
    yield { file, path: entry.fullPath.slice(1) };
    return;
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  for (;;) {
    // A folder is read in batches, of which the last is empty.
    const batch = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
    if (batch.length === 0) return;
    for (const child of batch) yield* walk(child);
  }
}

async function dropped({ items }: DataTransfer): Promise<Picked[]> {
  // The browser empties the list once the event is over.
  const roots = [...items].map((item) => ({ entry: item.webkitGetAsEntry(), file: item.getAsFile() }));
  const picked: Picked[] = [];
  for (const { entry, file } of roots) {
    if (entry) for await (const each of walk(entry)) picked.push(each);
    else if (file) picked.push({ file, path: file.name });
  }
  return picked;
}

/** Takes files and whole folders, dropped or chosen. `into` says what they are for. */
export function DropZone({
  into,
  takesFolders = true,
  onPick,
}: {
  into: string;
  takesFolders?: boolean;
  onPick(files: Picked[]): void;
}) {
  const [isOver, setOver] = useState(false);
  function onDrop(event: DragEvent) {
    event.preventDefault();
    setOver(false);
    if (event.dataTransfer)
      dropped(event.dataTransfer).then(onPick, (error) => notify(`Nothing was added. ${messageOf(error)}`, true));
  }
  function onChange(event: Event) {
    const input = event.currentTarget as HTMLInputElement;
    onPick([...(input.files ?? [])].map((file) => ({ file, path: file.webkitRelativePath || file.name })));
    input.value = '';
  }
  return (
    <fieldset
      class={isOver ? 'drop over' : 'drop'}
      aria-label={into}
      onDragOver={(event) => {
        event.preventDefault();
        setOver(true);
      }}
      onDragLeave={() => setOver(false)}
      onDrop={onDrop}
    >
      <p>Drop files {takesFolders && 'or folders'} here</p>
      <div class="actions">
        <label class="button">
          Choose files
          <input type="file" class="unseen" multiple aria-label={`Choose files: ${into}`} onChange={onChange} />
        </label>
        {takesFolders && (
          <label class="button">
            Choose a folder
            <input
              type="file"
              class="unseen"
              aria-label={`Choose a folder: ${into}`}
              onChange={onChange}
              {...{ webkitdirectory: true }}
            />
          </label>
        )}
      </div>
    </fieldset>
  );
}

/** Uploads files, and gives the bar that shows how far that is. The browser asks before a tab with an upload closes. */
export function useUpload(collection: string) {
  const [progress, setProgress] = useState<UploadProgress>();
  const { go } = useAddress();
  const begunAt = location.pathname;
  const running = useRef<AbortController | undefined>(undefined);

  async function upload(files: File[]): Promise<string[]> {
    const stop = new AbortController();
    running.current = stop;
    addEventListener('beforeunload', (event) => event.preventDefault(), { signal: stop.signal });
    try {
      const { uploadFiles } = await import('../api/upload.js');
      return await uploadFiles(collection, files, stop.signal, setProgress);
    } finally {
      stop.abort();
      setProgress(undefined);
    }
  }

  const cancel = () => running.current?.abort(new Error('The upload was stopped. Start it again to go on from there.'));
  const bar = progress && (
    <div class="upload">
      <progress aria-label="Upload" value={progress.done} max={progress.total || 1} />
      <span>
        {Math.floor((100 * progress.done) / (progress.total || 1))}% · {progress.step} <bdi>{progress.name}</bdi>
      </span>
      <button type="button" onClick={cancel}>
        Stop
      </button>
    </div>
  );
  /** Goes on to what was started, unless the user has moved on meanwhile. */
  const finish = (address: string) => (location.pathname === begunAt ? go(address) : notify('The upload is complete.'));
  return { upload, bar, finish };
}

/** Adds files to those picked before. A path that is taken is refused aloud, so that no file displaces another unseen. */
export function withPicked(before: Picked[], added: Picked[]): Picked[] {
  const byPath = new Map(before.map((each) => [each.path, each]));
  const taken = added.filter((each) => byPath.has(each.path) || !byPath.set(each.path, each));
  if (taken[0])
    notify(
      `${count(taken.length, 'file')} not added: the list already has ${taken[0].path}${taken[1] ? ' and others' : ''}. Rename the file, or take the earlier one out.`,
      true,
    );
  return [...byPath.values()];
}

export const PickedFiles = (props: { label: string; files: Picked[]; onChange(files: Picked[]): void }) => (
  <Table
    label={props.label}
    listing={listingOf(props.files)}
    size={10}
    empty={null}
    textOf={({ path }) => path}
    columns={[
      { title: 'File', cell: ({ path }) => <bdi>{path}</bdi> },
      { title: 'Size', kind: 'number', cell: ({ file }) => bytes(file.size) },
      {
        title: 'Actions',
        kind: 'actions',
        cell: (picked) => (
          <button
            type="button"
            aria-label={`Take out ${picked.path}`}
            onClick={() => props.onChange(props.files.filter((each) => each !== picked))}
          >
            Take out
          </button>
        ),
      },
    ]}
  />
);

/** Has the browser save a file that the app made itself. */
export function saveFile(name: string, content: Blob): void {
  const href = URL.createObjectURL(content);
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
