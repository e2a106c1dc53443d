import { FondsError, messageOf } from '../errors.js';
import { shortHash } from '../formats/digest.js';
import type { Archive } from './archive.js';
import { findUser, isUserId, type Principal, principalOf, type User, userKey } from './users.js';

export interface OidcSettings {
  issuer: string;
  /** The client id that tokens must have been issued to. */
  clientId: string;
  /** Verified e-mail addresses that become administrators when they first sign in. */
  administrators?: string[];
}

const identityKey = (issuer: string, subject: string) => ({
  partition: 'identities',
  sort: shortHash(`${issuer}\n${subject}`, 40),
});
const boundKey = (user: string) => ({ partition: 'identity-of', sort: user });

/** Signs users in by the tokens of the institution's OpenID Connect provider. */
export class OidcProvider {
  private keys?: ReturnType<typeof import('jose').createRemoteJWKSet>;
  private discovered?: Promise<{ jwks_uri: string; token_endpoint?: string }>;

  constructor(readonly settings: OidcSettings) {}

  /** Undefined if the token is not valid, or its user is disabled. A new user is created. */
  async principalOf(archive: Archive, token: string): Promise<Principal | undefined> {
    const { issuer, clientId, administrators = [] } = this.settings;
    const claims = await this.verify(token);
    // Cognito's access tokens name their client in `client_id`, and have no audience.
    if (!claims?.sub || !(claims.aud ? [claims.aud].flat().includes(clientId) : claims.client_id === clientId))
      return undefined;
    const key = identityKey(issuer, claims.sub);
    const email = String(claims.email_verified) === 'true' ? String(claims.email).toLowerCase() : '';
    if (!(await archive.ledger.get(key))) {
      await archive.ledger.append('(sign-in)', async () => {
        if (await archive.ledger.get(key)) return undefined;
        // An address can pass to another person. The account stays with the one who first signed in to it.
        const id =
          email.includes('@') && isUserId(email) && !(await archive.ledger.get(boundKey(email)))
            ? email
            : `oidc-${key.sort.slice(0, 16)}`;
        const name = typeof claims.name === 'string' ? claims.name.slice(0, 200) : undefined;
        const user: User = (await findUser(archive, id)) ?? {
          id,
          name,
          admin: administrators.some((each) => each.toLowerCase() === id),
          disabled: false,
          created: new Date().toISOString(),
        };
        const writes = [
          { ...userKey(id), value: user },
          { ...boundKey(id), value: key.sort },
          { ...key, value: id },
        ];
        return { action: 'user.first-sign-in', detail: { user: id, admin: user.admin }, writes };
      });
    }
    return principalOf(archive, (await archive.ledger.get<string>(key)) ?? '');
  }

  /** The provider's discovery document. A failure to fetch it is not remembered. */
  configuration(): Promise<{ jwks_uri: string; token_endpoint?: string }> {
    const url = `${this.settings.issuer.replace(/\/$/, '')}/.well-known/openid-configuration`;
    this.discovered ??= fetch(url, { signal: AbortSignal.timeout(5000) })
      .then((response) =>
        response.ok ? (response.json() as never) : Promise.reject(new Error(`status ${response.status}`)),
      )
      .catch((error) => {
        this.discovered = undefined;
        throw error;
      });
    return this.discovered;
  }

  private async verify(token: string) {
    const { createRemoteJWKSet, errors, jwtVerify } = await import('jose');
    const { issuer } = this.settings;
    try {
      const { jwks_uri } = await this.configuration();
      this.keys ??= createRemoteJWKSet(new URL(jwks_uri));
      return (await jwtVerify(token, this.keys, { issuer, requiredClaims: ['exp', 'sub'], clockTolerance: 30 }))
        .payload;
    } catch (error) {
      if (
        error instanceof errors.JOSEError &&
        !['ERR_JWKS_TIMEOUT', 'ERR_JWKS_INVALID', 'ERR_JOSE_GENERIC'].includes(error.code)
      )
        return undefined;
      throw new FondsError('unavailable', `The sign-in provider cannot be reached (${messageOf(error)}).`);
    }
  }
}
