import { TerminalError } from 'penstock/sdk';

/** Calls the accounting system. It does a call with a key once, and repeats its answer after that. */
export async function callErp<Answer>(path: string, body: object, key?: string): Promise<Answer> {
  const response = await fetch(new URL(path, process.env.ERP_URL), {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...(key && { 'idempotency-key': key }) },
    body: JSON.stringify(body),
  });
  const text = await response.text();
  if (response.ok) return JSON.parse(text);
  // An ordinary error is retried. A refusal would only come again.
  const message = `${path} answered ${response.status}`;
  throw response.status >= 500 || response.status === 429
    ? new Error(message)
    : new TerminalError(message);
}
