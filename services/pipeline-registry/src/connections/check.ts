import { fields, intervalMsOf, invalidField, type ConnectionAuth } from '@penstock/api';
import { readDescriptorSet } from '@penstock/api/descriptors';
import { headerNameFault } from '@penstock/graph';
import { checked, isListed } from '@penstock/service-kit';
import { formatBytes } from '@penstock/validation';
import type { EntityManager } from 'typeorm';
import { z } from 'zod';
import { rules } from '../changes/rules';
import { Secrets } from '../secrets/store';

export interface ConnectionDraft {
  name: string;
  baseUrl: string;
  auth?: ConnectionAuth | undefined;
  descriptorSet: Uint8Array;
  rate: string;
  maxConcurrent: number;
}

const LARGEST_DESCRIPTOR_SET = 2 * 1024 * 1024;

const httpUrl = fields
  .line(2000)
  .refine((text) => !text.includes('{{'), {
    error: 'Only graphs read variables. Give each organization its own connection of this name.',
    abort: true,
  })
  .refine((text) => {
    if (!/^https?:\/\/[^\s#]+$/i.test(text) || !URL.canParse(text)) return false;
    const { username, password } = new URL(text);
    return username === '' && password === '';
  }, 'This must be an http or https URL, with no credentials or fragment.');

const authRule = z.object({
  secret: rules.name,
  basic: z
    .object({ username: fields.line(500).regex(/^[^:]*$/, 'This cannot hold a colon.') })
    .optional(),
  header: z
    .object({
      name: z.string().refine((name) => !headerNameFault(name), 'This header cannot be set.'),
    })
    .optional(),
  oauth2: z
    .object({
      tokenUrl: httpUrl,
      clientId: fields.line(500).min(1),
      scopes: z.array(fields.line(500)).max(100),
      audience: fields.line(500),
    })
    .optional(),
  githubApp: z
    .object({
      appId: fields.line(100).min(1),
      installationId: z.string().regex(/^\d{1,20}$/, 'This must be a number.'),
    })
    .optional(),
});

const connectionRule = z.object({
  name: rules.name,
  baseUrl: httpUrl.refine((text) => !text.includes('?'), 'A base URL cannot have a query.'),
  auth: authRule.optional(),
  rate: z
    .string()
    .refine(
      (rate) => rate === '' || intervalMsOf(rate),
      'This must be a rate such as 5/s, 100/m, 1000/h or 20/10s.',
    ),
  maxConcurrent: z.int().min(0).max(1000),
});

/** Refuses a connection that could never work, now and not at its first request. */
export async function checkConnection(
  sql: EntityManager,
  organizationId: string,
  { auth, descriptorSet, ...settings }: ConnectionDraft,
): Promise<void> {
  const scheme = auth?.scheme.case ? { [auth.scheme.case]: auth.scheme.value } : {};
  checked(connectionRule, { ...settings, auth: auth && { secret: auth.secret, ...scheme } });
  if (descriptorSet.length > 0) checkDescriptorSet(descriptorSet);
  if (!auth) return;
  if (!auth.scheme.case) {
    throw invalidField('auth', 'Choose basic, bearer, header, oauth2 or githubApp.');
  }

  const secret = await sql.findOneBy(Secrets, { organizationId, name: auth.secret });
  if (!secret) {
    throw invalidField('auth.secret', `There is no secret "${auth.secret}". Set it first.`);
  }
  const recipient = new URL(
    auth.scheme.case === 'oauth2' ? auth.scheme.value.tokenUrl : settings.baseUrl,
  );
  if (!isListed(secret.hosts, recipient)) {
    throw invalidField(
      'auth.secret',
      `The secret "${secret.name}" may not be sent to ${recipient.host}.`,
    );
  }
}

function checkDescriptorSet(bytes: Uint8Array): void {
  const refuse = (fault: string) =>
    invalidField(
      'descriptorSet',
      `${fault} Make one with "buf build --exclude-source-info -o FILE.binpb", or with protoc's --descriptor_set_out and --include_imports.`,
    );
  if (bytes.length > LARGEST_DESCRIPTOR_SET) {
    throw refuse(`This is larger than the limit of ${formatBytes(LARGEST_DESCRIPTOR_SET)}.`);
  }
  let kinds: string[];
  try {
    kinds = [...readDescriptorSet(bytes)].map(({ kind }) => kind);
  } catch (error) {
    throw refuse(
      `This is not a whole descriptor set (${error instanceof Error ? error.message : String(error)}).`,
    );
  }
  if (!kinds.includes('service')) throw refuse('This describes no service.');
}
