import { create } from '@bufbuild/protobuf';
import {
  EventSchema,
  fields,
  isNotFound,
  notFound,
  specOf,
  SUBMITTED_EVENT,
  timestampOf,
  WidgetChangeSchema,
  type FollowSubmitsRequest,
  type WidgetChange,
} from '@penstock/api';
import { WIDGET_ACTION } from '@penstock/graph';
import { parseJson, printJson } from '@penstock/json';
import {
  checked,
  derivedId,
  parsePayload,
  type Database,
  type ServiceContext,
} from '@penstock/service-kit';
import { lookup } from 'mrmime';
import type { EntityManager } from 'typeorm';
import { v7 as uuid } from 'uuid';
import { z } from 'zod';
import type { Answering, Attempt, Voter } from '../answers/answering';
import type { Book, Entry } from '../requests/book';
import { fittingForm, requireFormSchema } from '../requests/form-schema';
import { getRequest, type Stored } from '../requests/store';
import { addPart, partOf, partsAfter, type Part } from '../requests/widget-parts';
import { addSubmit, setWatch, submitsAfter } from '../requests/widget-submits';

const rules = {
  key: z.object({ idempotencyKey: fields.line(200) }),
  media: z.object({ name: fields.line(200).min(1), contentType: fields.line(100) }),
};

interface Place {
  organizationId: string;
  id: string;
}

export interface Submission {
  dataJson: string;
  idempotencyKey: string;
}

/** The pages of requests. A widget is a request that has nothing but its page. */
export class Widgets {
  constructor(
    private readonly context: ServiceContext,
    private readonly deps: { database: Database; book: Book; answering: Answering },
  ) {}

  /** Says whether it was open. Nobody can change the page on which people decide a request. */
  change(organizationId: string, change = create(WidgetChangeSchema), idempotencyKey = '') {
    checked(rules.key, { idempotencyKey });
    const parts = this.partsIn(change, idempotencyKey || uuid());
    return this.deps.book.write(async (entry) => {
      const stored = await widgetAt(entry.sql, { organizationId, id: change.id }, 'for update');
      if (specOf(stored.request).kind !== 'widget') throw notFound('widget', change.id);
      if (stored.request.status !== 'PENDING') return false;
      requireFormSchema(specOf(stored.request), change.stateJson, 'state');
      for (const part of parts) await addPart(entry.sql, stored.request.id, part);
      if (!change.close) return true;
      await entry.close(stored, 'CANCELLED', { reason: 'cancelled: it was closed' });
      return true;
    });
  }

  view(place: Place, after: number) {
    return this.deps.database.snapshot(async (sql) => {
      const { request } = await widgetAt(sql, place);
      return { request, ...(await partsAfter(sql, request.id, after)) };
    });
  }

  /** For an approval or an input, it is the answer. */
  async submit(attempt: Attempt, { dataJson, ...rest }: Submission): Promise<void> {
    const { database, answering } = this.deps;
    const { idempotencyKey } = checked(rules.key, rest);
    const spec = specOf((await database.use((sql) => widgetAt(sql, attempt))).request);
    if (spec.kind !== 'widget') {
      const action = spec.kind === 'approval' ? WIDGET_ACTION : '';
      await answering.answer({ ...attempt, reply: { action, dataJson }, isFromPage: true });
      return;
    }

    const { limits } = this.context.settings;
    await answering.admit(attempt, async (entry, stored, voter) => {
      const data = parseJson(await fittingForm(entry.sql, stored.request, dataJson, limits));
      const { actor: by, name } = voter;
      const key = idempotencyKey ? `${by}/${idempotencyKey}` : undefined;
      const submit = { data, by, name, at: entry.now.toISOString() };
      const seq = await addSubmit(entry.sql, stored.request.id, key, submit);
      if (seq === undefined) return;
      await entry.wake(stored);
      if (spec.widget?.deliver !== 'chat') return;
      const text = `I have submitted this on the page "${spec.title}": ${printJson(data)}`;
      entry.emit({ event: submittedEvent(entry, stored, voter, seq, text), trace: attempt.trace });
    });
  }

  list(place: Place, after: number) {
    return this.deps.database.snapshot(async (sql) =>
      batchOf(sql, await widgetAt(sql, place), after),
    );
  }

  /** Under the widget's lock, no submit can slip in between the look and the watch. */
  follow(step: FollowSubmitsRequest) {
    return this.deps.database.transaction(async (sql) => {
      const stored = await widgetAt(sql, step, 'for update');
      const batch = await batchOf(sql, stored, step.after);
      const waits = step.waits && !batch.closed && batch.lastSeq === step.after;
      await setWatch(sql, step, waits ? stored.request.id : undefined);
      return batch;
    });
  }

  private partsIn({ stateJson, eventJson, media }: WidgetChange, key: string): Part[] {
    const { limits } = this.context.settings;
    const parts = [];
    for (const [kind, text, name] of [
      ['state', stateJson, ''],
      ['event', eventJson, key],
    ] as const) {
      if (text) {
        parts.push(partOf(kind, printJson(parsePayload(text, { field: kind, limits })), name));
      }
    }
    if (!media) return parts;
    const { name, contentType } = checked(rules.media, media);
    const type = contentType || (lookup(name) ?? 'application/octet-stream');
    return [...parts, { ...partOf('media', media.content, name), contentType: type }];
  }
}

async function widgetAt(sql: EntityManager, place: Place, lock: '' | 'for update' = '') {
  const stored = await getRequest(sql, place, lock).catch((error: unknown) => {
    if (!isNotFound(error)) throw error;
  });
  if (!stored?.request.spec?.widget) throw notFound('widget', place.id);
  return stored;
}

async function batchOf(sql: EntityManager, { request }: Stored, after: number) {
  return { ...(await submitsAfter(sql, request.id, after)), closed: request.status !== 'PENDING' };
}

function submittedEvent({ now }: Entry, stored: Stored, voter: Voter, seq: number, text: string) {
  const { actor, name, permissions } = voter;
  const widgetId = stored.request.id;
  const value = { actor, name, permissions: [...permissions], text, widgetId };
  return create(EventSchema, {
    id: derivedId(widgetId, `submit ${seq}`),
    organizationId: stored.organizationId,
    type: SUBMITTED_EVENT,
    occurredAt: timestampOf(now),
    detail: { case: 'chatHeard', value },
  });
}
