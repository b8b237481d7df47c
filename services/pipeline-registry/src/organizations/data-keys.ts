import { randomBytes } from 'node:crypto';
import type { Cipher } from '@penstock/service-kit';
import type { OrganizationRow } from './store';

type Holder = Pick<OrganizationRow, 'id' | 'sealedDataKey'>;

const ownerOf = ({ id }: Holder) => `data-key/${id}`;

/** An organization keeps its data key, unless the operator has lost the key that sealed it. */
export function sealedDataKeyFor(cipher: Cipher, organization: Holder): Buffer {
  const { sealedDataKey } = organization;
  if (sealedDataKey && cipher.canOpen(sealedDataKey)) return sealedDataKey;
  return cipher.seal(randomBytes(32).toString('base64'), ownerOf(organization));
}

export function openDataKey(cipher: Cipher, organization: Holder): Buffer {
  const { sealedDataKey } = organization;
  return Buffer.from(
    sealedDataKey ? cipher.open(sealedDataKey, ownerOf(organization)) : '',
    'base64',
  );
}
