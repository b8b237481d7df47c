import {
  checkDefinition,
  compileGraph,
  runGraph,
  type Action,
  type Edition,
  type Effects,
  type HttpReply,
  type HttpRequest,
  type StepEffects,
} from '@penstock/graph';
import { isJsonObject, parseJson, printJson, type Json, type JsonObject } from '@penstock/json';
import { DEFAULT_LIMITS, type Limits } from '@penstock/validation';

export interface InterpretOptions {
  variables?: Record<string, string>;
  /** Skips the save checks, as loading a stored graph does. */
  isStored?: boolean;
  edition?: Edition;
  secrets?: Record<string, string>;
  limits?: Partial<Limits>;
  answer?: (request: HttpRequest) => HttpReply | Promise<HttpReply>;
  act?: (action: Action) => JsonObject;
  /** The definitions that `call-pipeline` runs inside the run, by key. */
  callees?: Record<string, Json>;
}

const OK: HttpReply = { status: 200, headers: {}, body: null };

/**
 * Checks and runs a graph in this process. Text is parsed as JSON, so that it can hold any number.
 */
export async function interpret(
  definition: unknown,
  input: unknown = {},
  options: InterpretOptions = {},
) {
  const { variables, secrets = {}, answer = () => OK } = options;
  const limits = { ...DEFAULT_LIMITS, ...options.limits };
  const [graph = null, data] = [definition, input].map((value) =>
    parseJson(typeof value === 'string' ? value : printJson(value)),
  );
  const violations = options.isStored ? [] : checkDefinition(graph, { limits }).violations;
  if (violations.length > 0 || !isJsonObject(data)) throw new Error(printJson(violations));

  const requests: HttpRequest[] = [];
  const actions: Action[] = [];
  const effects: Effects & StepEffects = {
    forElement: () => effects,
    beginStep: () => effects,
    yieldTurn: () => undefined,
    async act(action) {
      actions.push(action);
      return options.act?.(action);
    },
    callee(key) {
      const callee = options.callees?.[key];
      return callee === undefined ? undefined : { key, version: 1, graph: compileGraph(callee) };
    },
    end() {},
    async request(call) {
      const request = call.build(new Map(Object.entries(secrets)));
      requests.push(request);
      return answer(request);
    },
  };
  const facts = { id: 'run-1', startedAt: '2027-03-01T12:00:00.000Z', variables, limits, effects };
  const result = await runGraph(compileGraph(graph), {
    ...facts,
    input: data,
    edition: options.edition,
  });
  return { ...result, requests, actions, path: result.steps.map(({ nodeId }) => nodeId) };
}
