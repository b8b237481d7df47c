import {
  choicesOf,
  formFields,
  proposedData,
  specOf,
  type Reply,
  type Request,
} from '@penstock/api';
import { DENY } from '@penstock/graph';
import { dataOf } from '../answers/typed-data';
import { startingText } from './fields';

/** What a sent form answers. */
export function replyIn(request: Request, sent: URLSearchParams) {
  const spec = specOf(request);
  const button = sent.has('button') ? Number(sent.get('button')) : undefined;
  const reply: Partial<Reply> = { note: sent.get('note') ?? '' };

  if (spec.kind === 'question') {
    reply[button === undefined ? 'text' : 'note'] = sent.get('text') ?? '';
  } else if (spec.kind === 'grant') {
    const approvedCapabilities = spec.capabilities.filter((_, at) => sent.has(`capability${at}`));
    reply.dataJson = JSON.stringify({ approvedCapabilities });
  } else if (spec.kind === 'input') reply.dataJson = dataIn(request, sent);
  // A browser sends the fields with any button, and a denial needs none of them.
  else if (button !== undefined && !spec.widget && choicesOf(spec)[button]?.id !== DENY) {
    reply.dataJson = dataIn(request, sent);
  }
  return { reply, button };
}

function dataIn(request: Request, sent: URLSearchParams): string {
  const fields = formFields(specOf(request).schemaJson);
  if (fields.length === 0) return sent.get('json')?.trim() ?? '';
  const typed = dataOf(fields.map((field, index) => [field, sent.get(`field${index}`) ?? '']));
  // Fields cannot hold all that JSON can, such as null. Those left as a vote filled them agree to it.
  const agreed = proposedData(request).find(
    ({ dataJson }) =>
      typed === dataOf(fields.map((field) => [field, startingText(field, dataJson)])),
  );
  return agreed?.dataJson ?? typed;
}
