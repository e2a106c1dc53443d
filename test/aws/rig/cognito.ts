import { exportJWK, generateKeyPair, SignJWT } from 'jose';
import type { Assembly } from './assembly.js';
import { type Answer, json } from './http.js';

const { publicKey, privateKey } = await generateKeyPair('RS256');
const keys = [await exportJWK(publicKey)];

const issuerOf = (assembly: Assembly) => assembly.local(assembly.find('Cognito::UserPool').attribute('ProviderURL'));

/** What a user pool publishes. */
export function discovery(assembly: Assembly, path: string): Answer {
  const issuer = issuerOf(assembly);
  return json(path.endsWith('jwks.json') ? { keys } : { issuer, jwks_uri: `${issuer}/.well-known/jwks.json` });
}

/** The ID token that a user would have after signing in. */
export const idToken = (assembly: Assembly, email: string) =>
  new SignJWT({ email, email_verified: true, token_use: 'id' })
    .setProtectedHeader({ alg: 'RS256' })
    .setIssuer(issuerOf(assembly))
    .setAudience(assembly.find('Cognito::UserPoolClient').name)
    .setSubject(`id of ${email}`)
    .setExpirationTime('1h')
    .sign(privateKey);
