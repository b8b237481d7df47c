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
  const { url = '', from = '', receive = '' } = request.channel ?? {};
  const covers = maskedFields(request.updateMask, {
    url: true,
    from: true,
    receive: true,
    secret: true,
    signing_secret: true,
  });
  // Otherwise a stored token could be read back, by pointing its channel at one's own server.
  const sendsSecret = kind !== 'webhook' && stored.secret !== '';
  if (sendsSecret && covers('url') && url !== stored.url && !covers('secret')) {
    throw invalidField('secret', 'A new url needs the secret again. Put both in the mask.');
  }
  const signingSecret = kind === 'slack' ? stored.signingSecret : '';
  return {
    channel: {
      name,
      kind,
      url: covers('url') ? url : stored.url,
      from: covers('from') ? from : stored.from,
      receive: covers('receive') ? receive : stored.receive,
      // What is kept must still be what was read.
      etag: request.channel?.etag || channelEtag(stored),
    },
    secret: covers('secret') ? request.secret : stored.secret,
    signingSecret: covers('signing_secret') ? request.signingSecret : signingSecret,
  };
}
