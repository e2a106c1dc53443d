import type { Archive } from '../archive/archive.js';
import type { Collection } from '../archive/collections.js';
import { sign, unsign } from '../archive/signing.js';
import { FondsError } from '../errors.js';
import { type Address, replayPath } from './address.js';

// Archived scripts run with the rights of their origin. So public collections share one that has no rights, and each
// private collection has a host name to itself, where a cookie opens that collection and nothing else.

export interface ReplayOrigins {
  contentUrl?: string;
  /** With `*` for a collection's name. */
  privateReplayUrl?: string;
}

export const ENTER_PATH = '/_/enter';
const LINK_SECONDS = 5 * 60;
const VISIT_HOURS = 12;

export const isLoopback = (url: string): boolean => /^http:\/\/(?:127\.0\.0\.1|localhost|\[::1\])(?::|\/|$)/.test(url);

/** The origin of private collections, with `*` for the name. Undefined if private replay is off. */
export function privateOrigins({ contentUrl = '', privateReplayUrl }: ReplayOrigins): string | undefined {
  if (privateReplayUrl === undefined)
    return isLoopback(contentUrl) ? `http://*.localhost:${new URL(contentUrl).port || 80}` : undefined;
  if (!/^https?:\/\/\*\.[\w.-]+(?::\d+)?\/?$/.test(privateReplayUrl))
    throw new FondsError('invalid', `${privateReplayUrl} is not of the form https://*.replay.example.org.`);
  return privateReplayUrl.toLowerCase().replace(/\/$/, '');
}

/** Says who is reading. What they may see is decided afresh for each request. */
export interface ReplayGrant {
  user: string;
  collection: string;
  /** Renewal stops at this time. */
  until: number;
}

/** A grant comes in a link, and is then kept in a cookie; neither can stand in for the other. */
type Carrier = 'link' | 'cookie';

export const signGrant = (archive: Archive, carrier: Carrier, grant: ReplayGrant) =>
  sign(archive, `replay ${carrier}`, grant, carrier === 'link' ? LINK_SECONDS : undefined);

export async function readGrant(
  archive: Archive,
  carrier: Carrier,
  signed: string,
  collection: string,
): Promise<ReplayGrant | undefined> {
  const grant = await unsign<ReplayGrant>(archive, `replay ${carrier}`, signed);
  return grant?.collection === collection && grant.until > Date.now() ? grant : undefined;
}

/** The address at which a browser can see a page of a collection that `user` may read. */
export async function replayLink(
  service: ReplayOrigins & { archive: Archive },
  { name, public: isPublic }: Collection,
  user: string,
  address: Address,
): Promise<{ url: string; expires?: string }> {
  if (!service.contentUrl) throw new FondsError('conflict', 'Replay needs a server; none is in use.');
  if (isPublic) return { url: replayPath(`${service.contentUrl}/${name}/`, address) };
  const origin = privateOrigins(service)?.replace('*', name);
  if (!origin)
    throw new FondsError('conflict', 'Private collections cannot be replayed here: no wildcard domain is set up.');
  const grant = { user, collection: name, until: Date.now() + VISIT_HOURS * 3_600_000 };
  const { signed, expires } = await signGrant(service.archive, 'link', grant);
  const url = `~${Buffer.from(address.url).toString('base64url')}`;
  return { url: replayPath(`${origin}${ENTER_PATH}/${signed}/`, { ...address, url }), expires };
}
