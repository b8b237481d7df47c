import { parseOwnJson, type Json } from '@penstock/json';
import { checkDraft, type CheckRequest } from './check';

addEventListener('message', ({ data }: MessageEvent<CheckRequest>) => {
  postMessage(checkDraft(parseOwnJson<Json>(data.definitionJson), data.gate));
});
