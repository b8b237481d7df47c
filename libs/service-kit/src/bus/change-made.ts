import { create } from '@bufbuild/protobuf';
import { EventSchema, timestampOf, type Event } from '@penstock/api';
import { printJson, type JsonObject } from '@penstock/json';
import { v7 as uuid } from 'uuid';
import { traceIdOf, type Trace } from '../telemetry/trace';

interface ChangeMade {
  organizationId: string;
  action: string;
  target: string;
  detail?: JsonObject | undefined;
}

/** The event that puts what a caller did in the audit log. */
export function changeMadeEvent(
  type: string,
  call: { caller: { actor: string }; trace: Trace },
  now: Date,
  change: ChangeMade,
): Event {
  const { organizationId, action, target, detail = {} } = change;
  const made = {
    actor: call.caller.actor,
    action,
    target,
    detailJson: printJson(detail),
    traceId: traceIdOf(call.trace),
  };
  return create(EventSchema, {
    id: uuid(),
    organizationId,
    type,
    occurredAt: timestampOf(now),
    detail: { case: 'changeMade', value: made },
  });
}
