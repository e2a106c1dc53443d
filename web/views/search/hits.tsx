import type { ComponentChildren } from 'preact';
import { inCollection } from '../../addresses.js';
import type { EntryOf } from '../../api/client.js';
import { bytes, count, day, whereabouts } from '../../format.js';
import { replayAddress } from '../replay.js';
import { useQuestion } from './question.js';

export type Hit = EntryOf<'search'>;

function Snippet({ snippet, highlights }: Hit) {
  const parts: ComponentChildren[] = [];
  let done = 0;
  for (const [start, end] of highlights) {
    parts.push(snippet.slice(done, start), <mark>{snippet.slice(start, end)}</mark>);
    done = end;
  }
  return (
    <p dir="auto">
      {parts}
      {snippet.slice(done)}
    </p>
  );
}

interface HitProps {
  hit: Hit;
  showsCollection: boolean;
  /** Stands before the title, to pick the hit with. */
  children?: ComponentChildren;
}

export function HitEntry({ hit, showsCollection, children }: HitProps) {
  const { question, asking } = useQuestion();
  const { collection, id, url, title, kind, groupSize = 1 } = hit;
  const details = inCollection(collection, ['items', id]);
  return (
    <li class="hit">
      <h3>
        {children}
        <a dir="auto" href={kind === 'file' ? details : replayAddress(hit)}>
          {title || whereabouts(hit)}
        </a>
      </h3>
      {title && <bdi class="address">{whereabouts(hit)}</bdi>}
      {hit.snippet && <Snippet {...hit} />}
      <p class="notes">
        <span>{day(hit.date)}</span>
        <span>{hit.mime}</span>
        {kind !== 'revisit' && <span>{bytes(hit.size)}</span>}
        {showsCollection && <a href={inCollection(collection)}>{collection}</a>}
        {kind !== 'file' && (
          <a href={inCollection(collection, ['captures'], { url })}>
            {groupSize > 1 ? count(groupSize, 'matching capture') : 'All captures'}
          </a>
        )}
        {hit.package && (
          <a href={inCollection(collection, ['packages', hit.package])}>
            {hit.fields['package-title']?.[0] ?? 'Its package'}
          </a>
        )}
        {hit.package && groupSize > 1 && (
          <a href={asking({ filter: [...question.filter, `package=${hit.package}`], each: 'yes' })}>
            {count(groupSize, 'matching file')} in it
          </a>
        )}
        {kind !== 'file' && <a href={details}>Details</a>}
      </p>
    </li>
  );
}
