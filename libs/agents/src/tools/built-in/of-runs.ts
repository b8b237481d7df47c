import { Code, ConnectError, createClient, type Transport } from '@connectrpc/connect';
import { ON_BEHALF_HEADER } from '@penstock/api';
import { RetryableError } from '@restatedev/restate-sdk';
import { inputSchemaOf, parsedArguments, type Tool, type Use } from '../tool';
import type { BuiltIn, Reach } from './built-in';
import { BUILT_INS } from './catalog';
import { draftWithinLimits } from './plans';

/** The built-in tools as a run has them: with the worker's key, and in the run's name. */
export const builtInsOfRuns: Tool[] = BUILT_INS.map((tool) => ({
  name: tool.name,
  description: tool.description,
  permission: tool.permission,
  inputSchema: inputSchemaOf(tool.input),
  async prepare(args, isAgent) {
    const input = await parsedArguments(tool.input, args);
    // Text that a model has read could otherwise have it send data to a stranger.
    const mayLeak = isAgent && tool.choosesDestination?.(input) === true;
    return {
      isRisky: tool.effect === 'destroys' || tool.mayRepeatEffects?.(input) === true || mayLeak,
      run: (use) => tool.run(input, reachOf(use)).catch((error) => explain(tool, error)),
    };
  },
}));

function reachOf(use: Use): Reach {
  const { context, platform, surface } = use;
  const headers = {
    [ON_BEHALF_HEADER]: context.auth.runRef.runId,
    ...platform.traceHeaders,
  };
  const transport: Transport = {
    ...platform.transport,
    unary: (method, _signal, timeoutMs, _headers, input) =>
      platform.transport.unary(method, context.signal, timeoutMs, headers, input),
  };
  const once = platform.asOneChange();
  return {
    client: (service) => createClient(service, transport),
    send: (message) =>
      once.notify(
        JSON.stringify({ to: 'invocation', ...message, surface: message.surface ?? surface }),
      ),
    askPeople: (...request) => once.askPeople(...request),
    pushToWidget: (change) => once.pushToWidget(change),
    takeSubmits: (...query) => platform.takeSubmits(...query),
    bindContext: (...binding) => once.bindContext(...binding),
    draftPlan: (order) => draftWithinLimits(order, use),
    idempotencyKey: context.idempotencyKey,
  };
}

function explain({ permission }: BuiltIn, error: unknown): never {
  if (!(error instanceof ConnectError)) throw error;
  // Each is safe to repeat.
  if (error.code === Code.Unavailable) throw new RetryableError(error.rawMessage);
  throw new Error(
    error.code === Code.PermissionDenied
      ? `The worker's key needs the permission ${permission} for this tool`
      : error.rawMessage,
  );
}
