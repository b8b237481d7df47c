import type { HttpRoute, ServiceContext } from '@penstock/service-kit';
import { isSignedBySlack } from '@penstock/service-kit/auth/proofs';
import { bodyText } from '@penstock/service-kit/server/incoming';
import { channelCalled, unverifiedCallback, type ChatDependencies } from './callbacks';
import { callbackIn } from './slack-callbacks';
import type { SlackInbox } from './slack-inbox';

/** One URL for the app's interactivity, its events and its slash command. */
export function slackRoute(
  { clock }: ServiceContext,
  deps: ChatDependencies,
  inbox: SlackInbox,
): HttpRoute {
  return {
    method: 'POST',
    path: '/channels/slack/:id',
    async handleSigned(call) {
      const channel = await channelCalled(deps, call, 'slack');
      const body = await call.readBytes(channel.organizationId);
      const header = (name: string) => call.headers[name]?.toString() ?? '';
      if (!isSignedBySlack({ header, body, now: clock() }, channel.signingSecret)) {
        throw unverifiedCallback();
      }
      call.countFor(channel.organizationId);

      const callback = callbackIn(bodyText(body));
      if (callback?.type === 'url_verification') {
        return { status: 200, json: JSON.stringify({ challenge: callback.challenge }) };
      }
      const said = callback && (await inbox.take({ channel, trace: call.trace }, callback));
      if (!said) return { status: 200 };
      const { escapedForSlack } = await import('../providers/slack');
      return { status: 200, json: JSON.stringify({ text: escapedForSlack(said) }) };
    },
  };
}
