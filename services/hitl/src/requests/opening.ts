import { randomBytes } from 'node:crypto';
import { create } from '@bufbuild/protobuf';
import {
  invalidField,
  PERMISSIONS,
  REQUEST_EVENTS,
  RequestSchema,
  timestampOf,
  type Request,
  type RequestSpec,
  type RunOrigin,
} from '@penstock/api';
import { traceHeaders, type ResolvePeople, type Trace } from '@penstock/service-kit';
import { unknownName } from '@penstock/validation';
import { v7 as uuid } from 'uuid';
import { isPageForOwners, requireEnough, resolveAssignees } from './assignees';
import type { Book } from './book';
import { requireSchema } from './data-schema';
import { closeIfRunEnded } from './ended-runs';
import { requireFormSchema } from './form-schema';
import { lockName, requestWithKey, type Stored } from './store';
import { addPart, takePage } from './widget-parts';

const DEFAULT_EXPIRY_MS = 168 * 3_600_000;

export interface Draft {
  organizationId: string;
  /** Its shape has been checked. */
  spec: RequestSpec;
  key: string | undefined;
  openedBy: string;
  trace: Trace;
  run?: RunOrigin | undefined;
  surfacesOnly?: boolean;
}

export class Opening {
  constructor(
    private readonly book: Book,
    private readonly resolvePeople: ResolvePeople,
  ) {}

  /** A key that has been seen gives its first request, whatever has become of its assignees. */
  async open(draft: Draft): Promise<Request> {
    const { organizationId, spec, key, run, trace } = draft;
    requireSchema(spec);
    requirePermission(spec);
    const inputJson = spec.widget?.inputJson ?? '';
    const page = takePage(spec);
    const everyone = await this.resolvePeople(organizationId, trace);

    return this.book.write(async (entry) => {
      const { sql, now } = entry;
      if (key) {
        await lockName(sql, run?.id ?? `${organizationId}/${key}`);
        const first = await requestWithKey(sql, organizationId, key);
        // A run that asks again may come from a backup, without the outcome that it was sent.
        if (first?.request.closedAt) await entry.signal(first);
        if (first) return first.request;
      }
      requireFormSchema(spec, inputJson, 'widget.input');
      if (!isPageForOwners(spec)) {
        spec.assignees = resolveAssignees(spec.assignees, 'assignees', everyone);
        if (spec.escalate) {
          spec.escalate.to = resolveAssignees(spec.escalate.to, 'escalate.to', everyone);
        }
        requireEnough(spec, everyone.people);
      }

      const stored = storedOf(draft, now);
      await entry.revise(stored, REQUEST_EVENTS.requested, {}, key);
      for (const part of page) await addPart(sql, stored.request.id, part);
      if (run) await closeIfRunEnded(entry, stored);
      return stored.request;
    });
  }
}

function storedOf(draft: Draft, now: Date): Stored {
  const { organizationId, spec, openedBy, run, trace, surfacesOnly = false } = draft;
  const expiresAt = new Date(now.getTime() + Math.ceil(spec.expiresInMs ?? DEFAULT_EXPIRY_MS));
  const request = create(RequestSchema, {
    id: uuid(),
    spec,
    status: 'PENDING',
    runId: run?.id,
    pipelineKey: run?.pipelineKey,
    openedBy,
    createdAt: timestampOf(now),
    expiresAt: spec.neverExpires ? undefined : timestampOf(expiresAt),
  });
  const linkKey = randomBytes(32).toString('base64');
  const inside = { trace: traceHeaders(trace), linkKey, run, surfacesOnly };
  return { organizationId, request, inside };
}

function requirePermission({ permission }: RequestSpec): void {
  if (!permission || PERMISSIONS.some((each) => each === permission)) return;
  throw invalidField('permission', unknownName('permission', permission, PERMISSIONS));
}
