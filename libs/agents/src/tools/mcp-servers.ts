import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import {
  StreamableHTTPClientTransport,
  StreamableHTTPError,
} from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import {
  CallToolResultSchema,
  ListToolsResultSchema,
  type Tool as Listed,
} from '@modelcontextprotocol/sdk/types.js';
import { ownMember } from '@penstock/json';
import { BAD_CONFIGURATION, failure } from '@penstock/sdk/delegation';
import { jsonOf } from '@penstock/sdk/values';
import { RetryableError, TerminalError } from '@restatedev/restate-sdk';
import { secretIn } from '../library';
import type { McpServerSettings } from '../settings';
import { argumentCheck, dataOf, offeredName } from './mcp-tools';
import type { Tool, Use } from './tool';

/** How long a server's list of tools is believed. */
const LIST_MS = 60_000;
/** The gateway's own limit comes first. */
const CALL_TIMEOUT_MS = 10 * 60_000;
/** A server that has restarted refuses a former session with these, and has then run nothing. */
const LOST_SESSION = [400, 404];

interface Session {
  client: Promise<Client>;
  tools?: Promise<Tool[]>;
  listedAt?: number;
  /** All runs share a session, so it is closed only once these have ended. */
  calls: Set<Promise<unknown>>;
}

/** The MCP servers of `penstock.yaml`. Each is started or reached when a grant first needs it. */
export class McpServers {
  private readonly sessions = new Map<string, Session>();

  constructor(
    private readonly settings: Record<string, McpServerSettings>,
    private readonly folder: string,
  ) {}

  /** A server that is away is no `TerminalError`, so the step that asks is tried again. */
  async toolsOf(server: string): Promise<Tool[]> {
    const session = this.sessionOf(server);
    const { tools, listedAt = -Infinity } = session;
    const listing =
      tools && performance.now() - listedAt < LIST_MS ? tools : this.list(server, session);
    if (listing !== tools) Object.assign(session, { tools: listing, listedAt: performance.now() });
    try {
      return await listing;
    } catch (error) {
      this.forget(server, session);
      if (error instanceof TerminalError) throw error;
      const message = `The MCP server "${server}" did not list its tools: ${String(error)}`;
      throw isMisconfigured(error)
        ? failure(BAD_CONFIGURATION, message)
        : new Error(message, { cause: error });
    }
  }

  private sessionOf(server: string): Session {
    const known = this.sessions.get(server);
    if (known) return known;
    const session: Session = {
      client: this.connect(server, () => this.forget(server, session)),
      calls: new Set(),
    };
    this.sessions.set(server, session);
    return session;
  }

  private forget(server: string, session: Session): void {
    if (this.sessions.get(server) !== session) return;
    this.sessions.delete(server);
    Promise.allSettled(session.calls)
      .then(async () => (await session.client).close())
      .catch(() => {});
  }

  private async connect(server: string, onclose: () => void): Promise<Client> {
    const client = Object.assign(new Client({ name: 'penstock', version: '1' }), { onclose });
    await client.connect(this.transportTo(server));
    return client;
  }

  /** A command gets none of the worker's secrets but those that it is passed by name. */
  private transportTo(server: string) {
    const {
      command = '',
      args,
      env,
      passEnv = [],
      url,
      tokenEnv,
    } = ownMember(this.settings, server) ?? {};
    const user = `The MCP server "${server}"`;
    if (url) {
      const headers = tokenEnv
        ? { authorization: `Bearer ${secretIn(tokenEnv, user)}` }
        : undefined;
      return new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } });
    }
    const passed = Object.fromEntries(passEnv.map((name) => [name, secretIn(name, user)]));
    return new StdioClientTransport({
      command,
      args,
      env: { ...env, ...passed },
      cwd: this.folder,
    });
  }

  private async list(server: string, session: Session): Promise<Tool[]> {
    const client = await session.client;
    const listed: Listed[] = [];
    let cursor: string | undefined;
    do {
      // `listTools` would fail for all tools if it could not compile the `outputSchema` of one.
      const page = await client.request(
        { method: 'tools/list', params: { cursor } },
        ListToolsResultSchema,
      );
      listed.push(...page.tools);
      cursor = page.nextCursor;
    } while (cursor);

    const names = listed.map(({ name }) => name);
    return listed.map(({ name, description = '', inputSchema, annotations }) => {
      const requireFit = argumentCheck(inputSchema);
      return {
        name: offeredName(server, name, names),
        description,
        inputSchema,
        prepare: async (given) => {
          // MCP's client writes numbers as doubles, so a long integer goes as a string.
          const args = JSON.parse(jsonOf(given, 'The arguments'));
          requireFit(args);
          return {
            isRisky: annotations?.readOnlyHint !== true,
            run: (use) => this.call(server, { name, arguments: args }, use),
          };
        },
      };
    });
  }

  private async call(
    server: string,
    params: { name: string; arguments: Record<string, unknown> },
    use: Use,
  ) {
    const { auth, idempotencyKey, signal } = use.context;
    const meta = { 'penstock/runId': auth.runRef.runId, 'penstock/idempotencyKey': idempotencyKey };
    const send = async () => {
      const session = this.sessionOf(server);
      const calling = session.client.then(
        (client) =>
          client.callTool({ ...params, _meta: meta }, undefined, {
            signal,
            timeout: CALL_TIMEOUT_MS,
          }),
        (error: unknown) => {
          this.forget(server, session);
          throw isMisconfigured(error) ? error : notReached(server, error);
        },
      );
      session.calls.add(calling);
      try {
        return await calling;
      } catch (error) {
        // The next listing finds out whether the server is still there.
        session.listedAt = -Infinity;
        if (isAnswer(error, LOST_SESSION)) this.forget(server, session);
        const isTurnedAway = isAnswer(error, [429]) || Object(error).cause?.code === 'ECONNREFUSED';
        throw isTurnedAway ? notReached(server, error) : error;
      } finally {
        session.calls.delete(calling);
      }
    };
    const answer = await send().catch((error: unknown) =>
      isAnswer(error, LOST_SESSION) ? send() : Promise.reject(error),
    );
    return dataOf(CallToolResultSchema.parse(answer));
  }
}

/** The tool has not run, so its step can be tried again. */
function notReached(server: string, error: unknown): RetryableError {
  return new RetryableError(`The MCP server "${server}" did not take the call: ${String(error)}`);
}

function isAnswer(error: unknown, statuses: number[]): boolean {
  return error instanceof StreamableHTTPError && statuses.includes(error.code ?? 0);
}

/** Its token is refused, its command cannot be started or it speaks only SSE, which no wait mends. */
function isMisconfigured(error: unknown): boolean {
  const { syscall, code } = Object(error);
  const cannotStart = String(syscall).startsWith('spawn') && ['ENOENT', 'EACCES'].includes(code);
  return cannotStart || isAnswer(error, [401, 403, 405]);
}
