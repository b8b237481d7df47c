import { randomUUID } from 'node:crypto';
import {
  failedPrecondition,
  type PushToWidgetRequest,
  type TakeSubmitsRequest,
} from '@penstock/api';
import { printJson } from '@penstock/json';
import { stepSignal } from '@penstock/restate';
import type { MemberCall, Redactor } from '@penstock/service-kit';
import type { People } from '../../features/people/people';
import type { RunReader } from '../../runs/store/reader';
import type { Catalog } from '../../shared/catalog/catalog';
import { readSerialized } from '../../shared/records/serialized';
import { origins, redactorOfCall, requireInvocationId } from './origins';

interface WidgetHelperDependencies {
  catalog: Catalog;
  reader: RunReader;
  people: People;
}

/** The helpers that reach an open widget. One is opened as any request is. */
export function widgetHelpers({ catalog, reader, people }: WidgetHelperDependencies) {
  const { originOf, stepOf } = origins(reader);
  return {
    async pushToWidget({ origin, change: given }: PushToWidgetRequest, call: MemberCall) {
      const { run, key = randomUUID() } = await originOf(call, origin);
      if (run.spec.isDry) throw failedPrecondition('A dry run cannot change a widget.');
      const redactor = await redactorOfCall(catalog, run, { origin });
      const change = given && redactor ? redactedChange(given, redactor) : given;
      const { wasOpen } = await people.hitl(call.trace, (desk, options) =>
        desk.changeOnBehalf({ organizationId: run.organizationId, change, key }, options),
      );
      return { wasOpen };
    },

    async takeSubmits(
      { origin, widgetId: id, after, waits }: TakeSubmitsRequest,
      call: MemberCall,
    ) {
      const { run, index } = await (waits ? stepOf : originOf)(call, origin);
      const { organizationId } = run;
      const invocationId = requireInvocationId(run);
      const step = { organizationId, id, after, waits, invocationId, signal: stepSignal(index) };
      const { batch } = await people.hitl(call.trace, (desk, options) =>
        desk.followSubmits(step, options),
      );
      if (waits && batch?.lastSeq === after && !batch.closed) {
        await people.markAsking(run, String(index), true);
      }
      return { batch };
    },
  };
}

/** A page is stored and shown, so it gets no redacted value. */
function redactedChange<Change extends object>(change: Change, redactor: Redactor): Change {
  const members = Object.entries(change).map(([name, text]) => {
    if (!name.endsWith('Json') || typeof text !== 'string' || text === '') return [name, text];
    const value = readSerialized(text, null);
    return [name, value === null ? text : printJson(redactor.note(value).value(value))];
  });
  return { ...change, ...Object.fromEntries(members) };
}
