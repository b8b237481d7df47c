import type { ModelTarget } from '@penstock/api';
import type { Model } from '../library';

/** As OpenTelemetry's conventions name them. */
const PROVIDER_NAMES = {
  anthropic: 'anthropic',
  openai: 'openai',
  google: 'gcp.gemini',
  'openai-compatible': 'openai',
};

/** What history and spans say of a call, even of one that has failed. */
export function targetOf({ provider, model }: Model): ModelTarget {
  return { provider: PROVIDER_NAMES[provider], model };
}
