import { useState } from 'preact/hooks';
import { inCollection } from '../../addresses.js';
import { download } from '../../api/client.js';
import { useListing } from '../../api/queries.js';
import { bytes } from '../../format.js';
import { Action } from '../../ui/forms.js';
import { Paged } from '../../ui/lists.js';
import type { Picking } from '../../ui/picking.js';

interface TreeProps {
  within: { collection: string; package: string; representation?: string; restricted: boolean };
  picking?: Picking;
  folder?: string;
}

const nameOf = (path: string) => /([^/]*)\/?$/.exec(path)?.[1];

function Folder({ startsOpen, ...tree }: TreeProps & { folder: string; startsOpen: boolean }) {
  const [isOpen, setOpen] = useState(startsOpen);
  return (
    <details open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <bdi>{nameOf(tree.folder)}</bdi>
      </summary>
      {isOpen && <FileTree {...tree} />}
    </details>
  );
}

/** A folder is read when it is opened. Those that only lead on to the content are open from the start. */
export function FileTree({ within, picking, folder = '/' }: TreeProps) {
  const entries = useListing('listPackageFiles', { ...within, folder, limit: 1000 });
  const { collection, restricted } = within;
  const isAlone = entries.data?.length === 1;
  const leadsOn = (path: string) => isAlone || /^(?:data|representations(?:\/[^/]+(?:\/data)?)?)\/$/.test(path);
  return (
    <Paged
      label={`Files in ${folder}`}
      listing={entries}
      textOf={({ path }) => nameOf(path) ?? ''}
      empty={<small>Empty</small>}
    >
      {(rows) => (
        <ul class="tree">
          {rows.map(({ path, item, format }) => (
            <li key={path}>
              {item ? (
                <div class="leaf">
                  {picking && (
                    <input
                      type="checkbox"
                      aria-label={`Pick ${path} for a DIP`}
                      checked={picking.picked.includes(item.id)}
                      onChange={() => picking.toggle(item.id)}
                    />
                  )}
                  <a dir="auto" href={inCollection(collection, ['items', item.id])}>
                    {nameOf(path)}
                  </a>
                  <small>
                    {format ? `${format.name} ${format.version ?? ''}`.trim() : item.mime}, {bytes(item.size)}
                  </small>
                  <Action
                    kind="plain"
                    label={`Download ${path}`}
                    run={() => download('itemContent', { collection, item: item.id, restricted })}
                  >
                    Download
                  </Action>
                </div>
              ) : (
                <Folder within={within} picking={picking} folder={path} startsOpen={leadsOn(path)} />
              )}
            </li>
          ))}
        </ul>
      )}
    </Paged>
  );
}
