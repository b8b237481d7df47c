import { subjectDocument, type Publication } from '@penstock/api';
import type { MemberCall } from '@penstock/service-kit';
import type { Admission } from '../../runs/admission/admission';
import type { Backlog } from '../../runs/admission/backlog';
import { askerOf, type Catalog } from '../../shared/catalog/catalog';
import { routeEvents } from '../../shared/catalog/event-routes';
import type { EventIntake } from './intake';

interface PublishDependencies {
  catalog: Catalog;
  backlog: Backlog;
  admission: Admission;
  intake: EventIntake;
}

export type Publish = (
  call: MemberCall,
  publication: Publication,
  bytes: number,
) => Promise<string>;

/** Takes a caller's event with what its gate returned, and gives the event's id. */
export function publisher({ catalog, backlog, admission, intake }: PublishDependencies): Publish {
  return async (call, publication, bytes) => {
    const { organizationId, organizationName, actor } = call.caller;
    const { type, payload, subject, correlationId, resources, author } = publication;
    const events = await routeEvents(catalog, askerOf(call), [
      { eventType: type, payload },
      ...(publication.emittedEvents ?? []).map((event) => ({ payload: {}, ...event })),
    ]);
    if (events.some(({ pipelines }) => pipelines.length > 0)) {
      await backlog.requireRoom(organizationId, publication.id ?? undefined);
    }
    const id = publication.id ?? admission.newId();
    const arrival = {
      organizationId,
      organizationName,
      id,
      events,
      subject: subjectDocument(subject ?? undefined),
      statusEntries: publication.statusEntries ?? [],
      correlationId,
      resources,
      author,
      startedBy: actor,
      trace: call.trace,
    };
    await intake.accept(arrival, bytes);
    return id;
  };
}
