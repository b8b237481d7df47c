import { createHmac, hash } from 'node:crypto';
import { startFakeServer, type Received, type Reply } from './server';

const refusal = (status: number, code: string): Reply => ({
  status,
  headers: { 'content-type': 'application/xml' },
  body: `<?xml version="1.0" encoding="UTF-8"?><Error><Code>${code}</Code><Message>${code}</Message></Error>`,
});

/** One bucket of S3 on loopback. It checks each request's signature. */
export class FakeS3 {
  readonly bucket = 'penstock-blobs';
  readonly objects = new Map<string, Buffer>();
  /** While this is set, every request gets it. */
  failure: [status: number, code: string] | undefined;
  /** The settings with which a stack uses it. */
  env: Record<string, string> = {};
  close = async () => {};
  private readonly secret = 'a-secret-for-tests';

  async start(): Promise<this> {
    const server = await startFakeServer((request) => this.answer(request), { forget: true });
    const env = {
      PENSTOCK_S3_BUCKET: this.bucket,
      PENSTOCK_S3_ENDPOINT: server.url,
      AWS_ACCESS_KEY_ID: 'AKIDEXAMPLE',
      AWS_SECRET_ACCESS_KEY: this.secret,
    };
    return Object.assign(this, { env, close: () => server.close() });
  }

  private answer(request: Received): Reply {
    const { method, url, bytes } = request;
    if (!this.isSigned(request)) return refusal(403, 'SignatureDoesNotMatch');
    if (this.failure) return refusal(...this.failure);
    const [, bucket, key = ''] = /^\/([^/]+)\/([^?]+)/.exec(url) ?? [];
    if (bucket !== this.bucket) return refusal(404, 'NoSuchBucket');
    if (method === 'PUT') this.objects.set(key, bytes);
    if (method === 'DELETE') this.objects.delete(key);
    if (method !== 'GET') return { status: method === 'PUT' ? 200 : 204 };
    const body = this.objects.get(key);
    return body
      ? { body, headers: { 'content-type': 'application/octet-stream' } }
      : refusal(404, 'NoSuchKey');
  }

  /** Signature Version 4. */
  private isSigned({ method, url, headers, bytes }: Received): boolean {
    const [, scope = '', names = '', signature] =
      /Credential=\w+\/(.+), SignedHeaders=(.+), Signature=(\w+)/.exec(
        headers.authorization ?? '',
      ) ?? [];
    const [path, query = ''] = url.split('?');
    const signed = names.split(';').map((name) => `${name}:${String(headers[name])}\n`);
    const canonical = [method, path, query, signed.join(''), names, hash('sha256', bytes)].join(
      '\n',
    );
    const text = ['AWS4-HMAC-SHA256', headers['x-amz-date'], scope, hash('sha256', canonical)].join(
      '\n',
    );
    const expected = [...scope.split('/'), text].reduce(
      (key, part) => createHmac('sha256', key).update(part).digest(),
      Buffer.from(`AWS4${this.secret}`),
    );
    return signature === expected.toString('hex');
  }
}
