import type * as aws from '@aws-sdk/client-s3';
import { failedPrecondition, unavailable } from '@penstock/api';
import { loadOptional, MissingPackage, type ServiceContext } from '@penstock/service-kit';
import pLimit from 'p-limit';
import type { ChunkStorage, StoredBlob } from './storage';

const TIMEOUT_MS = 30_000;
const REMOVALS_AT_ONCE = 16;

/** Keeps each chunk as an object of S3, or of a server with the same API. */
export class S3 {
  private client: Promise<aws.S3> | undefined;

  constructor(
    private readonly context: Pick<ServiceContext, 'env' | 'log'>,
    private readonly endpoint: string | undefined,
  ) {}

  storageIn(bucket: string): ChunkStorage {
    const objectOf = ({ organizationId, id }: StoredBlob, position: number) => ({
      Bucket: bucket,
      Key: `blobs/${organizationId}/${id}/${position}`,
    });
    return {
      write: (blob, position, content) =>
        this.use(bucket, async (s3, options) => {
          await s3.putObject({ ...objectOf(blob, position), Body: content }, options);
        }),
      read: (blob, position) =>
        this.use(bucket, (s3, options) =>
          s3.getObject(objectOf(blob, position), options).then(
            ({ Body }) => Body?.transformToByteArray(),
            (error: Error) => (error.name === 'NoSuchKey' ? undefined : Promise.reject(error)),
          ),
        ),
      // Some servers lack the call that removes many objects at once.
      remove: async (blob) => {
        await pLimit(REMOVALS_AT_ONCE).map(Array(blob.chunks).keys(), (position) =>
          this.use(bucket, (s3, options) => s3.deleteObject(objectOf(blob, position), options)),
        );
      },
    };
  }

  async close(): Promise<void> {
    (await this.client?.catch(() => undefined))?.destroy();
  }

  private async use<T>(
    bucket: string,
    work: (s3: aws.S3, options: { abortSignal: AbortSignal }) => Promise<T>,
  ): Promise<T> {
    try {
      this.client ??= this.connect();
      return await work(await this.client, { abortSignal: AbortSignal.timeout(TIMEOUT_MS) });
    } catch (error) {
      const { name, message, $metadata } = Object(error);
      const status = $metadata?.httpStatusCode;
      const isRefusal =
        name === 'CredentialsProviderError' ||
        (status < 500 && ![408, 429].includes(status) && name !== 'RequestTimeout');
      this.context.log.warn({ bucket, status, cause: message }, 'A call of S3 has failed');
      if (error instanceof MissingPackage) throw failedPrecondition(error.message);
      throw isRefusal
        ? failedPrecondition(`The S3 bucket "${bucket}" cannot be used (${name}). ${message}`)
        : unavailable('S3 did not answer.', error);
    }
  }

  private async connect(): Promise<aws.S3> {
    const { S3: Client } = await loadOptional(
      '@aws-sdk/client-s3',
      'Keeping blobs in S3',
      () => import('@aws-sdk/client-s3'),
    );
    const { endpoint } = this;
    return new Client({
      endpoint,
      forcePathStyle: endpoint !== undefined,
      region: this.context.env.AWS_REGION || 'us-east-1',
      followRegionRedirects: true,
      // Several servers refuse the checksums that the SDK would add. The reader checks a blob's hash.
      requestChecksumCalculation: 'WHEN_REQUIRED',
      responseChecksumValidation: 'WHEN_REQUIRED',
    });
  }
}
