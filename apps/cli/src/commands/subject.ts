import { create } from '@bufbuild/protobuf';
import {
  ErasedCountsSchema,
  isoOf,
  statusEntryDocument,
  SubjectService,
  type EraseSubjectResponse,
  type RecordedStatus,
} from '@penstock/api';
import { parseJson, printJson } from '@penstock/json';
import type { Command } from 'commander';
import { CliError } from '../failures';
import { subject as typeAndId } from '../input/options';
import { table, type Output } from '../output/output';
import { plain } from '../output/text';
import { client } from '../server';

const ERASE_TIMEOUT_MS = 30 * 60_000;

export function addSubjectCommands(program: Command, output: Output): void {
  const subject = program.command('subject');

  subject
    .command('get')
    .description('show a subject with its keys and status history')
    .argument('<type:id>', 'the subject, such as order:1042', typeAndId)
    .action(async (about: { type: string; id: string }) => {
      const found = await client(SubjectService).getSubject(about);
      const keys = found.subject?.keys ?? {};
      const statusHistory = found.statusHistory.map(toStatusDocument);
      output.result({ ...about, keys, statusHistory }, () => [
        plain(`${about.type}:${about.id}`),
        ...Object.entries(keys).map(([name, value]) => plain(`  ${name} = ${value}`)),
        '',
        ...(statusHistory.length === 0
          ? ['It has no status yet.']
          : table(statusHistory, {
              at: ({ at }) => at,
              tag: ({ statusTag }) => statusTag,
              name: ({ name }) => name,
              phase: ({ phase }) => phase,
              identifier: ({ identifier }) =>
                typeof identifier === 'string' || identifier === undefined
                  ? identifier
                  : printJson(identifier),
            })),
      ]);
    });

  subject
    .command('erase')
    .description('remove the personal data of a subject, and of every subject that has it as a key')
    .argument('<type:id>', 'the subject, such as customer:c1', typeAndId)
    .option('--yes', 'confirm the erasure, which cannot be undone')
    .option('--kill', 'kill their live runs first')
    .action(
      async (about: { type: string; id: string }, { yes, kill }: { yes?: true; kill?: true }) => {
        if (!yes) throw new CliError('An erasure cannot be undone. To go ahead, add --yes.');
        const erasing = client(SubjectService).eraseSubject(
          { ...about, kill },
          { timeoutMs: ERASE_TIMEOUT_MS },
        );
        const receipt = toReceiptDocument(await erasing);
        const { id, removed, expiresAt } = receipt;
        output.result(receipt, () => [
          `The erasure ${id} has finished.`,
          '',
          ...table([removed], {
            subjects: ({ subjects }) => subjects,
            runs: ({ runs }) => runs,
            statuses: ({ statusEntries }) => statusEntries,
            events: ({ events }) => events,
            requests: ({ requests }) => requests,
            messages: ({ messages }) => messages,
          }),
          '',
          `The last copies expire at ${expiresAt.nats} in NATS, and at ${expiresAt.restate} in Restate.`,
          'Backups are not changed. After a restore, erase the subject again.',
        ]);
      },
    );
}

function toReceiptDocument({
  id,
  removed: counts,
  natsExpiresAt,
  restateExpiresAt,
}: EraseSubjectResponse) {
  const { $typeName: _, ...removed } = counts ?? create(ErasedCountsSchema);
  return {
    id,
    removed,
    expiresAt: { nats: isoOf(natsExpiresAt), restate: isoOf(restateExpiresAt) },
  };
}

function toStatusDocument({ entry, identifierJson, runId, at }: RecordedStatus) {
  return {
    ...(entry && statusEntryDocument(entry)),
    identifier: identifierJson ? parseJson(identifierJson) : undefined,
    runId: runId || null,
    at: isoOf(at),
  };
}
