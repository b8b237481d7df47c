import { parseJson, restate, stringifyJson } from 'penstock/sdk';

/** Posts to the systems that these examples stand between. Call it inside a step. */
export async function post(path: string, body: object): Promise<{ id: string }> {
  const response = await fetch(new URL(path, process.env.EXAMPLE_URL), {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    // Unlike JSON's own functions, these two keep every digit of a long id or amount.
    body: stringifyJson(body),
  });
  const text = await response.text();
  if (response.ok) return parseJson(text);
  // An ordinary error is retried. A refusal would only come again.
  const isPassing = response.status >= 500 || response.status === 429;
  throw isPassing
    ? new Error(`${path} answered ${response.status}`)
    : new restate.TerminalError(text);
}
