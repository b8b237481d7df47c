import { hash } from 'node:crypto';
import {
  create,
  fromBinary,
  toBinary,
  type DescMessage,
  type DescMethodUnary,
  type MessageInitShape,
  type MessageShape,
} from '@bufbuild/protobuf';
import { Code } from '@connectrpc/connect';
import { ApiError, fields } from '@penstock/api';
import { checked } from '@penstock/service-kit';
import type { EntityManager } from 'typeorm';
import { z } from 'zod';
import type { Change } from './change';

const keyRule = z.object({ idempotencyKey: fields.line(200) });

/** Creates something once for each idempotency key. A repeat gets the first answer. */
export async function once<Input extends DescMessage, Output extends DescMessage>(
  { sql, call: { caller } }: Change,
  method: DescMethodUnary<Input, Output>,
  request: MessageShape<Input> & { idempotencyKey: string },
  work: () => Promise<MessageInitShape<Output>>,
): Promise<MessageShape<Output>> {
  const key = checked(keyRule, request).idempotencyKey;
  if (key === '') return create(method.output, await work());

  const scope = `${caller.kind === 'member' ? caller.organizationId : caller.kind}/${method.name}`;
  const requestHash = hash('sha256', toBinary(method.input, request));
  const [first]: { request_hash: string; response: Buffer }[] = await sql.query(
    'select request_hash, response from idempotent_calls where scope = $1 and key = $2',
    [scope, key],
  );
  if (first?.request_hash === requestHash) return fromBinary(method.output, first.response);
  if (first) {
    const message = 'This idempotency key was used for a different request.';
    throw new ApiError(Code.AlreadyExists, message, { reason: 'IDEMPOTENCY_KEY_REUSED' });
  }

  const response = create(method.output, await work());
  await sql.query(
    'insert into idempotent_calls (scope, key, request_hash, response) values ($1, $2, $3, $4)',
    [scope, key, requestHash, toBinary(method.output, response)],
  );
  return response;
}

export async function forgetOldCalls(sql: EntityManager): Promise<void> {
  await sql.query(`delete from idempotent_calls where created_at < now() - interval '24 hours'`);
}
