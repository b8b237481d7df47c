import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const DNS_NAME = 2;

/** Writes `tls.crt` and `tls.key`. The certificate signs itself, and so is its own authority. */
export async function writeCertificate(folder: string, names: string[]): Promise<string> {
  // It takes long to load, and few tests need it.
  const { generate } = await import('selfsigned');
  const altNames = names.map((value) => ({ type: DNS_NAME, value }) as const);
  const { cert, private: key } = await generate([{ name: 'commonName', value: names[0] }], {
    keyType: 'ec',
    algorithm: 'sha256',
    extensions: [
      { name: 'basicConstraints', cA: true },
      { name: 'subjectAltName', altNames },
    ],
  });
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'tls.key'), key, { mode: 0o600 });
  writeFileSync(join(folder, 'tls.crt'), cert);
  return cert;
}
