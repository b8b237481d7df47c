import { invalidField, type SetChannelRequest } from '@penstock/api';
import { etagOf, maskedFields } from '@penstock/service-kit';
import type { Channel, Reach, Secrets } from './store';

export function channelEtag({ id, updatedAt }: Channel): string {
  return etagOf(id, updatedAt);
}

export function statusEtag(organizationId: string, { statusSurface, level }: Reach): string {
  return etagOf(organizationId, statusSurface, level);
}

/** The whole channel that a request with a mask stands for. */
export function updatedChannel(request: SetChannelRequest, stored: Channel & Secrets) {
  const { name, kind } = stored;
  const { url = '', from = '', receive = '', oauth } = request.channel ?? {};
  const covers = maskedFields(request.updateMask, {
    url: true,
    from: true,
    receive: true,
    oauth: true,
    secret: true,
    signing_secret: true,
    refresh_token: true,
  });
  // Otherwise a stored token could be read back, by pointing its channel at one's own server.
  const sendsSecret = kind !== 'webhook' && stored.secret !== '';
  const movesTokens = covers('oauth') && oauth?.tokenUrl !== stored.oauth?.tokenUrl;
  const moves = movesTokens || (covers('url') && url !== stored.url);
  if (sendsSecret && moves && !covers('secret')) {
    throw invalidField('secret', 'A new url needs the secret again. Put both in the mask.');
  }
  const signingSecret = kind === 'slack' ? stored.signingSecret : '';
  const keptRefreshToken = moves ? '' : (stored.refreshToken ?? '');
  return {
    channel: {
      name,
      kind,
      url: covers('url') ? url : stored.url,
      from: covers('from') ? from : stored.from,
      receive: covers('receive') ? receive : stored.receive,
      oauth: covers('oauth') ? oauth : stored.oauth,
      // What is kept must still be what was read.
      etag: request.channel?.etag || channelEtag(stored),
    },
    secret: covers('secret') ? request.secret : stored.secret,
    signingSecret: covers('signing_secret') ? request.signingSecret : signingSecret,
    refreshToken: covers('refresh_token') ? request.refreshToken : keptRefreshToken,
  };
}
