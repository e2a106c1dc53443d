import { createPrivateKey, randomBytes, webcrypto } from 'node:crypto';
import { existsSync } from 'node:fs';
import { chmod, link, readFile, rm, writeFile } from 'node:fs/promises';
import { isIP } from 'node:net';
import { join } from 'node:path';
import { createSecureContext, type SecureContext } from 'node:tls';
import * as x509 from '@peculiar/x509';
import { LRUCache } from 'lru-cache';
import { codeOf, FondsError, messageOf } from '../errors.js';

const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
const DAY = 86_400_000;
const OWNER_ONLY = 0o600;

const newKeys = () => webcrypto.subtle.generateKey(ALGORITHM, true, ['sign', 'verify']);
const pemOf = async (key: webcrypto.CryptoKey) =>
  x509.PemConverter.encode(await webcrypto.subtle.exportKey('pkcs8', key), 'PRIVATE KEY');

const validFor = (days: number) => ({
  serialNumber: `01${randomBytes(15).toString('hex')}`,
  notBefore: new Date(Date.now() - DAY),
  notAfter: new Date(Date.now() + days * DAY),
  signingAlgorithm: ALGORITHM,
});

/** The key and its certificate, in one text so that they are written in one step. */
async function newAuthority(): Promise<string> {
  const keys = await newKeys();
  const certificate = await x509.X509CertificateGenerator.createSelfSigned({
    ...validFor(3650),
    name: `CN=Fonds recorder ${randomBytes(4).toString('hex')}`,
    keys,
    extensions: [
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign | x509.KeyUsageFlags.cRLSign, true),
      await x509.SubjectKeyIdentifierExtension.create(keys.publicKey),
    ],
  });
  return `${certificate.toString('pem')}\n${await pemOf(keys.privateKey)}\n`;
}

/** The recorder's own certificate authority. Whoever reads its key can pose as any site to the owner's browser. */
export class Authority {
  private readonly contexts = new LRUCache<string, SecureContext>({
    max: 300,
    ttl: 7 * DAY,
    fetchMethod: (host) => this.issue(host),
    ignoreFetchAbort: true,
  });

  private constructor(
    /** What the owner adds to their browser. */
    readonly certificateFile: string,
    readonly certificate: x509.X509Certificate,
    private readonly key: webcrypto.CryptoKey,
    private readonly siteKeys: webcrypto.CryptoKeyPair,
  ) {}

  static async open(folder: string): Promise<Authority> {
    const [keyFile, certificateFile] = [join(folder, 'authority.key'), join(folder, 'authority.crt')];
    if (!existsSync(keyFile)) {
      const draft = `${keyFile}.${process.pid}`;
      await writeFile(draft, await newAuthority(), { mode: OWNER_ONLY, flush: true });
      // Of two recorders that start together, the first to link wins.
      await link(draft, keyFile).catch((error) => (codeOf(error) === 'EEXIST' ? undefined : Promise.reject(error)));
      await rm(draft);
    }
    await chmod(keyFile, OWNER_ONLY);
    const text = await readFile(keyFile, 'utf8');
    try {
      const certificate = new x509.X509Certificate(text);
      if (certificate.notAfter < new Date()) throw new Error('its certificate has expired');
      const der = createPrivateKey(text).export({ type: 'pkcs8', format: 'der' });
      const key = await webcrypto.subtle.importKey('pkcs8', der, ALGORITHM, false, ['sign']);
      await writeFile(certificateFile, `${certificate.toString('pem')}\n`);
      return new Authority(certificateFile, certificate, key, await newKeys());
    } catch (error) {
      throw new FondsError(
        'invalid',
        `${keyFile} cannot be used: ${messageOf(error)}. Remove it to have a new one made.`,
      );
    }
  }

  /** What is needed to speak TLS as a host. */
  contextFor(host: string): Promise<SecureContext> {
    return this.contexts.forceFetch(host);
  }

  private async issue(host: string): Promise<SecureContext> {
    const certificate = await x509.X509CertificateGenerator.create({
      ...validFor(30),
      subject: 'O=Fonds recorder',
      issuer: this.certificate.subject,
      publicKey: this.siteKeys.publicKey,
      signingKey: this.key,
      extensions: [
        new x509.BasicConstraintsExtension(false, undefined, true),
        new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
        new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
        new x509.SubjectAlternativeNameExtension([{ type: isIP(host) ? 'ip' : 'dns', value: host }]),
        await x509.AuthorityKeyIdentifierExtension.create(this.certificate.publicKey),
      ],
    });
    return createSecureContext({ cert: certificate.toString('pem'), key: await pemOf(this.siteKeys.privateKey) });
  }
}
