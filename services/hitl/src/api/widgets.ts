import { Code } from '@connectrpc/connect';
import { ApiError, WidgetService } from '@penstock/api';
import { rpcService, type Call } from '@penstock/service-kit';
import { asMemberCall } from '@penstock/service-kit/auth/call';
import {
  answererOf,
  channelOf,
  type Answering,
  type Attempt,
  type Foresight,
} from '../answers/answering';
import type { Links } from '../pages/links';
import type { Widgets } from '../widgets/widgets';

interface WidgetsApiDependencies {
  widgets: Widgets;
  answering: Answering;
  links: Links;
}

export function widgetHandlers({ widgets, answering, links }: WidgetsApiDependencies) {
  function attemptOf(call: Call, id: string): Attempt {
    const { caller, trace } = asMemberCall(call);
    const { organizationId } = caller;
    return { organizationId, id, by: answererOf(caller), channel: channelOf(call), trace };
  }

  async function attemptByLink({ trace }: Call, link: string): Promise<Attempt> {
    const visit = await links.visitOf(link);
    const admission = visit && (await links.admit(visit, trace));
    if (admission && 'attempt' in admission) return admission.attempt;
    throw new ApiError(Code.NotFound, 'This link has expired, was withdrawn, or is incomplete.');
  }

  async function read(attempt: Attempt, after: number, foresee: Foresight) {
    const view = await widgets.view(attempt, after);
    return { view: { ...view, request: foresee(view.request) } };
  }

  return rpcService(WidgetService, {
    async changeWidget({ change, idempotencyKey }, call) {
      const { organizationId } = asMemberCall(call).caller;
      return { wasOpen: await widgets.change(organizationId, change, idempotencyKey) };
    },

    async listSubmits({ id, after }, call) {
      return { batch: await widgets.list(attemptOf(call, id), after) };
    },

    async readWidget({ id, after }, call) {
      const foresee = await answering.foresightFor(asMemberCall(call));
      return read(attemptOf(call, id), after, foresee);
    },

    async submitWidget({ id, ...submission }, call) {
      await widgets.submit(attemptOf(call, id), submission);
      return {};
    },

    async readWidgetByLink({ link, after }, call) {
      const attempt = await attemptByLink(call, link);
      return read(attempt, after, await answering.foresight(attempt));
    },

    async submitWidgetByLink({ link, ...submission }, call) {
      await widgets.submit(await attemptByLink(call, link), submission);
      return {};
    },
  });
}
