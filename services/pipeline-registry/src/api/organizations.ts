import {
  alreadyExists,
  fields,
  OrganizationService,
  timestampOf,
  topics,
  type UpdateOrganizationRequest,
} from '@penstock/api';
import { eventTypeSchema } from '@penstock/graph';
import {
  checked,
  maskedFields,
  newEtag,
  pageOf,
  parseRedactionPath,
  readPage,
  requireEtag,
  rpcService,
  type Cipher,
  type Database,
} from '@penstock/service-kit';
import { namedMembers } from '@penstock/validation';
import { validate as isUuid, v7 as uuid } from 'uuid';
import { z } from 'zod';
import type { Change } from '../changes/change';
import type { Changes } from '../changes/changes';
import { once } from '../changes/idempotency';
import { rules } from '../changes/rules';
import { sealedDataKeyFor } from '../organizations/data-keys';
import {
  listOrganizations,
  organizationFor,
  Organizations,
  type OrganizationRow,
} from '../organizations/store';
import { withdrawReviews } from '../reviews/store';

const DEFAULT_RETENTION_DAYS = 30;
const MOST_ALIASES = 200;
const MOST_REDACT_PATHS = 100;

const nameRule = z.object({
  name: fields.key.refine((name) => !isUuid(name), 'A name cannot look like an id.'),
});

const settingsRule = z.object({
  retentionDays: z.int().min(1).max(3650),
  requireReview: z.boolean(),
  egressHosts: rules.hosts,
  redactPaths: z
    .array(
      fields.line(300).refine(parseRedactionPath, {
        error:
          'Write a path like order.customer.cpf, items.*.cpf or **.cardNumber. A wildcard stands for a whole name.',
      }),
    )
    .max(MOST_REDACT_PATHS)
    .transform((paths) => [...new Set(paths)]),
  eventAliases: namedMembers(fields.trigger, eventTypeSchema).refine(
    (aliases) => Object.keys(aliases).length <= MOST_ALIASES,
    `There can be no more than ${MOST_ALIASES} aliases.`,
  ),
});

export function organizationHandlers(database: Database, changes: Changes, cipher: Cipher) {
  return rpcService(OrganizationService, {
    createOrganization: (request, call) =>
      changes.commit(call, (change) =>
        once(change, OrganizationService.method.createOrganization, request, async () => ({
          organization: toMessage(await createOrganization(change, request.name)),
        })),
      ),

    async listOrganizations(request) {
      const page = readPage(request);
      const rows = await database.use((sql) => listOrganizations(sql, page));
      const { items, nextPageToken } = pageOf(rows, page.size, ({ name }) => name);
      return { organizations: items.map(toMessage), nextPageToken };
    },

    getOrganization: (request, call) =>
      database.use(async (sql) => ({
        organization: toMessage(await organizationFor(sql, call, request.organization)),
      })),

    updateOrganization: (request, call) =>
      changes.commit(call, async (change) => ({
        organization: toMessage(await updateOrganization(change, request, cipher)),
      })),
  });
}

async function createOrganization({ sql, now, announce }: Change, name: string) {
  checked(nameRule, { name });
  if (await sql.existsBy(Organizations, { name })) throw alreadyExists('organization name', name);
  const row: OrganizationRow = {
    id: uuid(),
    name,
    retentionDays: DEFAULT_RETENTION_DAYS,
    egressHosts: [],
    eventAliases: {},
    schedulesBraked: false,
    redactPaths: [],
    requireReview: false,
    sealedDataKey: null,
    etag: newEtag(),
    createdAt: now,
  };
  await sql.insert(Organizations, row);
  const { id } = row;
  await announce({
    organizationId: id,
    action: 'organization.created',
    target: id,
    detail: { name },
    topics: [],
  });
  return row;
}

async function updateOrganization(
  change: Change,
  request: UpdateOrganizationRequest,
  cipher: Cipher,
) {
  const { sql, call, announce } = change;
  const {
    id = '',
    name = '',
    etag = '',
    retentionDays = 0,
    egressHosts = [],
    eventAliases = {},
    redactPaths = [],
    requireReview = false,
  } = request.organization ?? {};
  const stored = await organizationFor(sql, call, id || name);
  requireEtag(etag, stored);

  const covers = maskedFields(request.updateMask, {
    retention_days: retentionDays !== 0,
    egress_hosts: egressHosts.length > 0,
    require_review: requireReview,
    redact_paths: redactPaths.length > 0,
    event_aliases: Object.keys(eventAliases).length > 0,
  });
  const settings = checked(settingsRule, {
    retentionDays: covers('retention_days') ? retentionDays : stored.retentionDays,
    egressHosts: covers('egress_hosts') ? egressHosts : stored.egressHosts,
    requireReview: covers('require_review') ? requireReview : stored.requireReview,
    redactPaths: covers('redact_paths') ? redactPaths : stored.redactPaths,
    eventAliases: covers('event_aliases') ? eventAliases : stored.eventAliases,
  });
  const row = { ...stored, ...settings, etag: newEtag() };
  if (row.redactPaths.length > 0) row.sealedDataKey = sealedDataKeyFor(cipher, row);
  await sql.update(Organizations, { id: row.id }, row);
  if (stored.requireReview && !row.requireReview) {
    await withdrawReviews(change, row.id);
    await announce({
      organizationId: row.id,
      action: 'review.turned_off',
      target: row.id,
      topics: [],
    });
  }
  await announce({
    organizationId: row.id,
    action: 'organization.updated',
    target: row.id,
    detail: settings,
    topics: [topics.environment(row.id)],
  });
  return row;
}

function toMessage({ sealedDataKey: _, ...row }: OrganizationRow) {
  return { ...row, createdAt: timestampOf(row.createdAt) };
}
