import { useEffect, useState } from 'preact/hooks';
import { inCollection, useAddress } from '../addresses.js';
import { call } from '../api/client.js';
import { Failure, Loading } from '../ui/states.js';
import type { AreaProps } from './collection.js';

/** A lasting address for the replay of a capture. That on the content origin may hold a grant, which runs out. */
export const replayAddress = ({ collection, url, date }: { collection: string; url: string; date: string }): string =>
  inCollection(collection, ['replay'], { url, at: date.replace(/\D/g, '').slice(0, 14) });

/** Leaves for the content origin. An archived page is never shown inside the app. */
export function Replay({ collection }: AreaProps) {
  const { query } = useAddress();
  const [error, setError] = useState<Error>();
  useEffect(() => {
    const asked = { collection: collection.name, url: query.get('url') ?? '', at: query.get('at') ?? undefined };
    call('replayLink', asked).then(({ url }) => location.replace(url), setError);
  }, [query]);
  return error ? <Failure error={error} retry={() => location.reload()} /> : <Loading />;
}
