import * as oauth from 'oauth4webapi';
import type { Session } from './session.js';

export interface Provider {
  issuer: string;
  clientId: string;
}

const PENDING = 'fonds.sign-in';
const redirectUri = () => `${location.origin}/`;

async function connect({ issuer, clientId }: Provider) {
  const url = new URL(issuer);
  const options = { [oauth.allowInsecureRequests]: url.protocol === 'http:' };
  const server = await oauth.processDiscoveryResponse(url, await oauth.discoveryRequest(url, options));
  return { server, client: { client_id: clientId }, options };
}

/** The API takes the ID token: it alone names the user and this client at every provider. */
function sessionOf(tokens: oauth.TokenEndpointResponse, refreshToken?: string): Session {
  const claims = oauth.getValidatedIdTokenClaims(tokens);
  if (!claims || !tokens.id_token) throw new Error('The sign-in provider gave no ID token.');
  const expires = Date.now() + (claims.exp - claims.iat) * 1000;
  return { token: tokens.id_token, expires, refreshToken: tokens.refresh_token ?? refreshToken };
}

/** Leaves for the provider's page, by the authorisation code flow with PKCE. */
export async function beginSignIn(provider: Provider, next: string): Promise<void> {
  const { server } = await connect(provider);
  const [verifier, state, nonce] = [
    oauth.generateRandomCodeVerifier(),
    oauth.generateRandomState(),
    oauth.generateRandomNonce(),
  ];
  sessionStorage.setItem(PENDING, JSON.stringify({ verifier, state, nonce, next }));
  const url = new URL(server.authorization_endpoint ?? '');
  for (const [name, value] of Object.entries({
    client_id: provider.clientId,
    redirect_uri: redirectUri(),
    response_type: 'code',
    scope: 'openid email profile',
    code_challenge: await oauth.calculatePKCECodeChallenge(verifier),
    code_challenge_method: 'S256',
    state,
    nonce,
  }))
    url.searchParams.set(name, value);
  location.assign(url);
}

export async function finishSignIn(
  provider: Provider,
  answer: URLSearchParams,
): Promise<{ session: Session; next: string }> {
  const pending = JSON.parse(sessionStorage.getItem(PENDING) ?? 'null');
  sessionStorage.removeItem(PENDING);
  if (!pending) throw new Error('This sign-in was not begun in this tab. Sign in again.');
  if (answer.has('error'))
    throw new Error(`The sign-in provider refused: ${answer.get('error_description') ?? answer.get('error')}`);
  const { server, client, options } = await connect(provider);
  const response = await oauth.authorizationCodeGrantRequest(
    server,
    client,
    oauth.None(),
    oauth.validateAuthResponse(server, client, answer, pending.state),
    redirectUri(),
    pending.verifier,
    options,
  );
  const tokens = await oauth.processAuthorizationCodeResponse(server, client, response, {
    expectedNonce: pending.nonce,
  });
  return { session: sessionOf(tokens), next: pending.next };
}

export async function renew(provider: Provider, refreshToken: string): Promise<Session> {
  const { server, client, options } = await connect(provider);
  const response = await oauth.refreshTokenGrantRequest(server, client, oauth.None(), refreshToken, options);
  return sessionOf(await oauth.processRefreshTokenResponse(server, client, response), refreshToken);
}
