import { createClient } from '@connectrpc/connect';
import { WidgetService, type WidgetView } from '@penstock/api';
import { anonymous, transport } from '../data/transport';

/** How one page is read and submitted: by whoever is signed in, or by a link. */
export interface WidgetClient {
  read(after: number): Promise<{ view?: WidgetView | undefined }>;
  submit(dataJson: string, idempotencyKey: string): Promise<unknown>;
}

export function signedInClient(id: string): WidgetClient {
  const widgets = createClient(WidgetService, transport);
  return {
    read: (after) => widgets.readWidget({ id, after }),
    submit: (dataJson, idempotencyKey) => widgets.submitWidget({ id, dataJson, idempotencyKey }),
  };
}

export function linkClient(link: string): WidgetClient {
  const widgets = createClient(WidgetService, anonymous);
  return {
    read: (after) => widgets.readWidgetByLink({ link, after }),
    submit: (dataJson, idempotencyKey) =>
      widgets.submitWidgetByLink({ link, dataJson, idempotencyKey }),
  };
}
