import { randomUUID } from 'node:crypto';
import {
  failedPrecondition,
  unavailable,
  type PushToWidgetRequest,
  type TakeSubmitsRequest,
} from '@penstock/api';
import { stepSignal } from '@penstock/restate';
import type { MemberCall } from '@penstock/service-kit';
import type { People } from '../../features/people/people';
import type { RunReader } from '../../runs/store/reader';
import { origins } from './origins';

/** The helpers that reach an open widget. One is opened as any request is. */
export function widgetHelpers({ reader, people }: { reader: RunReader; people: People }) {
  const { originOf, stepOf } = origins(reader);
  return {
    async pushToWidget({ origin, change }: PushToWidgetRequest, call: MemberCall) {
      const { run, key = randomUUID() } = await originOf(call, origin);
      if (run.spec.isDry) throw failedPrecondition('A dry run cannot change a widget.');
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
      const { organizationId, invocationId } = run;
      if (!invocationId) throw unavailable('The run is still being handed over.');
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
