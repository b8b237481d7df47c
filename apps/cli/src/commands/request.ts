import { Code, ConnectError } from '@connectrpc/connect';
import {
  ApiError,
  commentLine,
  readAll,
  requestDocument,
  RequestService,
  specOf,
  standingOf,
  voteData,
  voteLine,
  type Request,
} from '@penstock/api';
import { printJson } from '@penstock/json';
import type { Command } from 'commander';
import { EXIT_FAILED } from '../failures';
import { readJsonArgument } from '../input/files';
import { duration, list, notEmpty, surface, wholeNumber } from '../input/options';
import type { Output } from '../output/output';
import { plain } from '../output/text';
import { client } from '../server';

interface OpenOptions {
  message?: string;
  action?: string[];
  assignee?: string[];
  surface?: ReturnType<typeof surface>;
  quorum?: number;
  requester?: string;
  expires?: number;
  idempotencyKey?: string;
}

interface AnswerOptions {
  action?: string;
  note?: string;
  data?: string;
  text?: string;
}

export function addRequestCommands(program: Command, output: Output): void {
  const request = program.command('request');
  const print = (one: Request | undefined) =>
    one && output.result(requestDocument(one), () => linesOf(one));

  request
    .command('list')
    .description('list the pending requests, newest first')
    .option('--all', 'also those that have closed')
    .option('--run <id>', "only this run's", notEmpty)
    .option('--limit <count>', 'at most so many', wholeNumber(1), 1000)
    .action(async ({ all, run, limit }: { all?: boolean; run?: string; limit: number }) => {
      const filter = { status: all ? '' : 'PENDING', runId: run };
      const found = await readAll(
        (page) => client(RequestService).listRequests({ ...page, ...filter }),
        (page) => page.requests,
        limit,
      );
      output.list(
        found.map(requestDocument),
        {
          id: ({ id }) => id,
          title: ({ title }) => title,
          kind: ({ kind }) => kind,
          status: ({ status }) => status,
          run: ({ runId }) => runId,
          expires: ({ expiresAt }) => expiresAt,
        },
        all ? 'There are no requests.' : 'No request is pending.',
      );
    });

  request
    .command('get <id>')
    .description('show a request, and who has answered')
    .action(async (id: string) => print((await client(RequestService).getRequest({ id })).request));

  request
    .command('open <title>')
    .description('open an approval that belongs to no run')
    .option('--message <text>', 'more about it')
    .option('--action <id>', 'in the place of approve and deny (repeatable)', list)
    .option('--assignee <who>', 'an address, group:NAME or role:NAME (repeatable)', list)
    .option('--surface <surface>', 'where else to show it, such as slack:#ops', surface)
    .option('--quorum <count>', 'how many must agree', wholeNumber(1))
    .option('--requester <address>', 'who may not approve it', notEmpty)
    .option('--expires <span>', 'such as 12h; the default is 7d', duration)
    .option('--idempotency-key <key>', 'repeating a key gives the first request', notEmpty)
    .action(async (title: string, options: OpenOptions) => {
      const { message, quorum, requester, idempotencyKey } = options;
      const spec = {
        title,
        message,
        quorum,
        requester,
        actions: options.action?.map((id) => ({ id })),
        assignees: options.assignee,
        surfaces: options.surface ? [options.surface] : [],
        expiresInMs: options.expires,
      };
      print((await client(RequestService).openRequest({ spec, idempotencyKey })).request);
    });

  request
    .command('answer <id>')
    .description('answer a request; one that is refused, late or beaten exits 1')
    .option('--action <action>', "such as approve, or one of a question's options")
    .option('--note <text>', 'why')
    .option('--data <json>', "what the request's schema asks for, as JSON, @file or -")
    .option('--text <text>', 'a typed reply, which is never an approval')
    .action(async (id: string, { data, ...rest }: AnswerOptions) => {
      const dataJson = data === undefined ? '' : printJson(await readJsonArgument(data, 'data'));
      try {
        print(
          (await client(RequestService).answerRequest({ id, reply: { ...rest, dataJson } }))
            .request,
        );
      } catch (error) {
        const refusal = error instanceof ConnectError && ApiError.received(error);
        if (!refusal || refusal.code === Code.Unauthenticated) throw error;
        output.refusal(refusal);
        process.exitCode = EXIT_FAILED;
      }
    });

  request
    .command('cancel <id>')
    .description('close a request without an answer')
    .option('--reason <text>', 'for whoever waits on it')
    .action(async (id: string, { reason }: { reason?: string }) =>
      print((await client(RequestService).cancelRequest({ id, reason })).request),
    );
}

function linesOf(request: Request): string[] {
  const { title, message, actions, options, capabilities, schemaJson, assignees } = specOf(request);
  const facts = {
    request: request.id,
    run: request.runId,
    for: assignees.join(', '),
    actions: [...actions.map(({ id }) => id), ...options].join(', '),
    capabilities: capabilities.join(', '),
    granted: request.answer?.approvedCapabilities.join(', '),
    schema: schemaJson,
    answer: request.answer?.text || request.answer?.dataJson,
  };
  return [
    `${request.status}  ${title}`,
    ...Object.entries(facts).flatMap(([name, value]) => (value ? `${name} ${value}` : [])),
    ...(message ? ['', ...message.split('\n')] : []),
    '',
    standingOf(request),
    ...request.votes.flatMap((vote) => {
      const data = voteData(request, vote);
      return [`  ${voteLine(request, vote)}`, ...(data ? [`    ${data}`] : [])];
    }),
    ...request.comments.map((comment) => `  ${commentLine(request, comment)}`),
  ].map(plain);
}
