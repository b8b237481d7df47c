import { ownMember } from '@penstock/json';
import { messageOf } from '@penstock/sdk/errors';
import type { Answer, Order } from '@penstock/sdk/host';
import { parseJson } from '@penstock/sdk/json';
import { TerminalError } from '@restatedev/restate-sdk';
import type { MockOptions, MockRecord } from './mock-options';

type End = Pick<Answer, 'status'> & Partial<Answer>;

/** How a turn, a tool call or a planned run ends in a mock context. */
export async function endOf(order: Order, options: MockOptions, record: MockRecord): Promise<End> {
  const { kind, inputJson } = order;
  if (kind === 'turn') {
    const turn = JSON.parse(inputJson);
    const pullRequest = turn.agent?.repo && options.pullRequest;
    const change =
      pullRequest &&
      (turn.outputSchema ? { heldChange: pullRequest } : { prUrl: pullRequest.url, pullRequest });
    return endOfTurn(change, options.turns?.[record.turns.push(turn) - 1]);
  }
  if (kind === 'tool') {
    const { name, args } = parseJson<MockRecord['toolCalls'][number]>(inputJson);
    record.toolCalls.push({ name, args });
    const tool = ownMember(options.tools ?? {}, name);
    const used = tool && options.loopLaunched ? () => ({ dryRun: true }) : tool;
    return { status: 'SUCCEEDED', output: await resultOf(used, args) };
  }

  const { pipeline = '' } = order;
  const standIn = ownMember(options.workflows ?? {}, pipeline);
  if (!standIn) throw new TerminalError(`The mock has no workflow "${pipeline}"`);
  const input = parseJson(inputJson);
  record.calls.push({ target: pipeline, key: order.idempotencyKey, input });
  const { success, data, error } = await resultOf(standIn, input);
  return success ? { status: 'SUCCEEDED', output: data } : { status: 'FAILED', reason: error };
}

function endOfTurn(
  change: object | undefined,
  answer: string | object = new Error('The mock has no answer'),
): End {
  if (answer instanceof Error) return { status: 'FAILED', reason: answer.message };
  const said =
    typeof answer === 'string'
      ? { result: answer }
      : { result: JSON.stringify(answer), structuredOutput: answer };
  const usage = { inputTokens: 0, outputTokens: 0 };
  return { status: 'SUCCEEDED', output: { ...said, ...change, usage, costUsd: 0 } };
}

async function resultOf(standIn: ((input: never) => unknown) | undefined, input: unknown) {
  if (!standIn) {
    return { success: false, errorCategory: 'not_granted', error: 'The mock has no such tool' };
  }
  try {
    return { success: true, data: (await Reflect.apply(standIn, undefined, [input])) ?? null };
  } catch (error) {
    return { success: false, errorCategory: 'tool_failed', error: messageOf(error) };
  }
}
