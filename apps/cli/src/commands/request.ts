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
import {
  duration,
  idempotencyKeyOption,
  limitOption,
  list,
  notEmpty,
  surface,
  wholeNumber,
} from '../input/options';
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
    .description('list the open approval requests, newest first')
    .option('--all', 'also list those that have closed')
    .option('--run <id>', 'only those of this run', notEmpty)
    .addOption(limitOption(1000))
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
        all ? 'There are no approval requests.' : 'No approval request is open.',
      );
    });

  request
    .command('get <id>')
    .description('show an approval request, and who has answered it')
    .action(async (id: string) => print((await client(RequestService).getRequest({ id })).request));

  request
    .command('open <title>')
    .description('open an approval request that belongs to no run')
    .option('--message <text>', 'more text to show below the title')
    .option('--action <id>', 'an action to offer in place of approve and deny (repeatable)', list)
    .option(
      '--assignee <who>',
      'who may answer: a mail address, group:NAME or role:NAME (repeatable)',
      list,
    )
    .option('--surface <surface>', 'where else to show it, such as slack:#ops', surface)
    .option('--quorum <count>', 'how many people must agree', wholeNumber(1))
    .option(
      '--requester <address>',
      'the person who is asking, and who therefore may not approve it',
      notEmpty,
    )
    .option('--expires <span>', 'how long it stays open, such as 12h; the default is 7d', duration)
    .addOption(idempotencyKeyOption('gives the first approval request'))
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
    .description(
      'answer an approval request, and exit 1 if the answer is refused, or the approval request has already closed',
    )
    .option(
      '--action <action>',
      "the action to choose, such as approve, or one of a question's options",
    )
    .option('--note <text>', 'a note to store with the answer')
    .option('--data <json>', 'the data that its schema asks for, as JSON text, @file or -')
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
    .description('close an approval request without an answer')
    .option('--reason <text>', 'the reason to give to whoever waits on it')
    .action(async (id: string, { reason }: { reason?: string }) =>
      print((await client(RequestService).cancelRequest({ id, reason })).request),
    );
}

function linesOf(request: Request): string[] {
  const { title, message, actions, options, capabilities, schemaJson, assignees } = specOf(request);
  const details = {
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
    ...Object.entries(details).flatMap(([name, value]) => (value ? `${name} ${value}` : [])),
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
