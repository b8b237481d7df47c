import type { Readable } from 'node:stream';
import { Code } from '@connectrpc/connect';
import type { Connection, ConnectionAuth } from '@penstock/api';
import { StepError, type HttpReply, type RequestCall } from '@penstock/graph';
import {
  Egress,
  EgressDenied,
  isListed,
  requireListed,
  Scrubber,
  type ServiceContext,
  type Trace,
} from '@penstock/service-kit';
import type { Catalog, Environment } from '../catalog/catalog';
import { cancelled } from '../records/cancellation';
import { authHeader, findConnection, resolveUrl } from './connections';
import { createExchange, type Exchange, type Outgoing } from './exchange';
import type { GrpcClient } from './grpc/client';
import { encodeBody } from './request-bodies';
import type { Requester, Throttles } from './throttles';
import { Tokens, tokenSourceOf } from './tokens';
import { Interrupter } from './transfer';

/** On whose behalf a request is sent. */
export interface Sender extends Requester {
  trace: Trace;
}

interface RelayedRequest {
  method: 'GET' | 'POST';
  url: URL;
  headers: Record<string, string>;
  body: Readable | undefined;
  authorizationOf(credential: string): string;
}

/** One step's request, while it is being sent. */
interface Sending {
  exchange: Exchange;
  /** The status with which a server refuses a credential. */
  refusal: number;
  sender: Sender;
  environment: Environment;
  scrubber: Scrubber;
  interrupter: Interrupter;
}

/** Sends a graph's requests. A secret is fetched, used and scrubbed here, and gets no further. */
export class RequestSender {
  private readonly egress: Egress;
  private readonly exchange: Exchange;
  private readonly tokens: Tokens;
  private grpc: Promise<GrpcClient> | undefined;

  constructor(
    private readonly context: ServiceContext,
    private readonly catalog: Pick<Catalog, 'secret' | 'descriptorSet'>,
    private readonly throttles: Throttles,
  ) {
    const { env, clock } = context;
    this.egress = new Egress(env);
    this.exchange = createExchange(this.egress.dispatcher, context);
    this.tokens = new Tokens(this.exchange, clock);
  }

  async send(request: RequestCall, sender: Sender, environment: Environment): Promise<HttpReply> {
    const { connection: name, secretNames, timeoutMs, needsBody } = request;
    const connection = name === undefined ? undefined : findConnection(environment, name);
    // Before the timeout starts, so that a registry that is away never reads as a slow partner.
    const secrets = await this.fetchSecrets(sender, [...secretNames, ...authSecretOf(connection)]);
    const protocol =
      request.protocol === 'grpc' && connection
        ? await this.overGrpc(sender, connection, timeoutMs)
        : { exchange: this.exchange, refusal: 401 };
    const scrubber = new Scrubber();
    for (const { value } of secrets.values()) scrubber.add(value);

    try {
      const built = request.build(new Map([...secrets].map(([key, { value }]) => [key, value])));
      const url = resolveUrl(built, connection);
      const outgoing = { ...built, url, body: encodeBody(built), needsBody };
      requireListed(environment, url);
      for (const each of secretNames) reveal(secrets, each, url);

      const send = () =>
        within(request, sender.gone, url, (interrupter) =>
          this.authenticated(outgoing, connection, secrets, {
            exchange: protocol.exchange,
            refusal: protocol.refusal,
            sender,
            environment,
            scrubber,
            interrupter,
          }),
        );
      const reply = await (connection
        ? this.throttles.inTurn(connection, sender, timeoutMs, send)
        : send());
      return scrubbed(reply, scrubber);
    } catch (error) {
      if (error instanceof EgressDenied) {
        throw new StepError('egress_denied', scrubber.text(error.message));
      }
      if (!(error instanceof StepError)) throw error;
      throw new StepError(error.errorClass, scrubber.text(error.message), error.options);
    }
  }

  /**
   * Sends a request that is streamed both ways, with a connection's credential. The URL can lie
   * outside the connection's base, so the caller must have chosen it. A secret still goes only to
   * its own hosts.
   */
  async relay(
    { url, ...request }: RelayedRequest,
    connection: Connection,
    sender: Sender,
    environment: Environment,
  ) {
    requireListed(environment, url);
    const headers = { ...request.headers };
    if (connection.auth) {
      const secrets = await this.fetchSecrets(sender, [connection.auth.secret]);
      const { credential } = await this.credentialOf(connection, connection.auth, url, {
        secrets,
        sender,
        environment,
      });
      headers.authorization = request.authorizationOf(credential);
    }
    const { method, body } = request;
    const path = url.pathname + url.search;
    return this.egress.dispatcher.request({
      origin: url.origin,
      path,
      method,
      headers,
      body,
      signal: sender.gone,
    });
  }

  async close(): Promise<void> {
    (await this.grpc)?.close();
    await this.egress.close();
  }

  /** Most installations call no gRPC service, so its client is loaded when it is first needed. */
  private async overGrpc(sender: Sender, { name, etag }: Connection, timeoutMs: number) {
    this.grpc ??= import('./grpc/client').then(
      (module) => new module.GrpcClient(this.context, this.egress),
    );
    const source = {
      key: `${sender.organizationId} ${name} ${etag}`,
      descriptorSet: await this.catalog.descriptorSet(sender, name),
    };
    return {
      exchange: (await this.grpc).exchange(source, timeoutMs),
      refusal: Code.Unauthenticated,
    };
  }

  private async fetchSecrets(sender: Sender, names: string[]): Promise<Secrets> {
    const fetched = names.map(async (name) => {
      const { value, hosts } = await this.catalog.secret(sender, name);
      if (value === undefined) throw new StepError('missing_value', `secrets.${name} is missing`);
      return [name, { value, hosts }] as const;
    });
    return new Map(await Promise.all(fetched));
  }

  private async authenticated(
    request: Outgoing,
    connection: Connection | undefined,
    secrets: Secrets,
    { exchange, refusal, sender, environment, scrubber, interrupter }: Sending,
  ): Promise<HttpReply> {
    const auth = connection?.auth;
    if (!auth) return exchange(request, sender.trace, interrupter);
    const sendWith = (credential: string) => {
      const [name, value] = authHeader(auth, credential);
      scrubber.add(credential);
      // The whole of a basic login, so that no part of it is left to decode.
      if (auth.scheme.case === 'basic') scrubber.add(value.slice('Basic '.length));
      const headers = { ...request.headers, [name]: value };
      return exchange({ ...request, headers }, sender.trace, interrupter);
    };
    const { credential, renew } = await this.credentialOf(connection, auth, request.url, {
      secrets,
      sender,
      environment,
    });
    const reply = await sendWith(credential);
    return renew && reply.status === refusal ? sendWith(await renew()) : reply;
  }

  /** The connection's secret, or the token that it is traded for. `renew` replaces a token that was refused. */
  private async credentialOf(
    connection: Connection,
    auth: ConnectionAuth,
    url: URL,
    {
      secrets,
      sender,
      environment,
    }: Pick<Sending, 'sender' | 'environment'> & { secrets: Secrets },
  ) {
    const source = tokenSourceOf(connection);
    if (!source) return { credential: reveal(secrets, auth.secret, url) };
    requireListed(environment, source.url);
    const secret = reveal(secrets, auth.secret, source.url);
    const client = { ...source, organizationId: sender.organizationId, secret };
    const credential = await this.tokens.get(client, sender.trace);
    return { credential, renew: () => this.tokens.get(client, sender.trace, credential) };
  }
}

type Secrets = ReadonlyMap<string, { value: string; hosts: string[] }>;

function scrubbed(reply: HttpReply, scrubber: Scrubber): HttpReply {
  if (scrubber.isEmpty) return reply;
  const headers = Object.entries(reply.headers).map(([name, value]) => [
    scrubber.lowerCaseText(name),
    scrubber.value(value),
  ]);
  return {
    status: reply.status,
    headers: Object.fromEntries(headers),
    body: scrubber.value(reply.body),
  };
}

function authSecretOf(connection: Connection | undefined): string[] {
  return connection?.auth ? [connection.auth.secret] : [];
}

/** A secret's value, if it may go to this host. */
function reveal(secrets: Secrets, name: string, url: URL): string {
  const secret = secrets.get(name);
  if (secret && isListed(secret.hosts, url)) return secret.value;
  throw new StepError('egress_denied', `The secret ${name} may not be sent to ${url.host}`);
}

/**
 * Gives up at the timeout, or when the caller does, even on work that is still resolving a name.
 */
function within<T>(
  { protocol, timeoutMs }: RequestCall,
  callerGone: AbortSignal | undefined,
  url: URL,
  work: (interrupter: Interrupter) => Promise<T>,
): Promise<T> {
  if (callerGone?.aborted) return Promise.reject(cancelled());
  const interrupter = new Interrupter();
  return new Promise((resolve, reject) => {
    const cancel = () => {
      reject(cancelled());
      interrupter.interrupt(cancelled());
    };
    const timer = setTimeout(() => {
      const message = `The request to ${url.host} timed out after ${timeoutMs} ms${protocol === 'grpc' ? ' (DEADLINE_EXCEEDED)' : ''}`;
      const timeout = new StepError(protocol, message, { retryable: true });
      interrupter.interrupt(timeout);
      // Work that waits only for a body that nothing needs gives its reply before this.
      setImmediate(reject, timeout);
    }, timeoutMs);
    callerGone?.addEventListener('abort', cancel);

    work(interrupter)
      .finally(() => {
        clearTimeout(timer);
        callerGone?.removeEventListener('abort', cancel);
      })
      .then(resolve, reject);
  });
}
