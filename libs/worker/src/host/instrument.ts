import { define, type Definition } from '@penstock/restate';
import type { Handler } from '@penstock/restate/sdk-internals';
import * as restate from '@restatedev/restate-sdk';
import { Attempt, type Live } from './attempt';
import type { Hosted } from './modules';
import type { Organization } from './organization';

/** The attempt that is being made for a request. */
export const attempts = new WeakMap<restate.Request, Attempt>();

/** Where a pipeline's attempts come from: Restate, or a check. */
export interface Source {
  organization: Organization;
  liveOf(request: restate.Request): Live | undefined;
  /** They go around the author's. */
  hooks?: restate.HooksProvider[];
}

/** A definition that does all that the author's does, as a run. */
export function instrument(pipeline: Hosted, source: Source, name = pipeline.name): Definition {
  const { kind, options } = pipeline;
  const routes = pipeline.handlers.map((handler) => routeOf(pipeline, handler, source));
  // The executor tells Restate the other options, from the catalog.
  const { asTerminalError, explicitCancellation, hooks = [] } = options;
  const ours: restate.HooksProvider = ({ request }) => ({
    interceptor: { handler: (next) => watched(request, next) },
  });
  return define(kind, name, routes, {
    asTerminalError,
    explicitCancellation,
    hooks: [ours, ...(source.hooks ?? []), ...hooks],
    onJournalMismatchErrors: 'pause',
  });
}

function routeOf(pipeline: Hosted, handler: Handler, source: Source) {
  const { asTerminalError, explicitCancellation, hooks } = handler.options;
  const { binary } = restate.serde;
  return {
    name: handler.name,
    shared: handler.shared,
    options: { input: binary, output: binary, asTerminalError, explicitCancellation, hooks },
    handle(context: restate.Context, input: Uint8Array) {
      const request = context.request();
      const attempt = new Attempt(pipeline, handler, source.organization, source.liveOf(request));
      attempts.set(request, attempt);
      return attempt.run(context, input);
    },
  };
}

/** A handler never hears that its attempt is over: what it awaits just does not come. */
async function watched(request: restate.Request, next: () => Promise<void>): Promise<void> {
  try {
    await next();
  } catch (error) {
    const hasHungUp = request.attemptCompletedSignal.aborted;
    if (!(error instanceof restate.TerminalError)) attempts.get(request)?.cutOff(error, hasHungUp);
    throw error;
  }
}
