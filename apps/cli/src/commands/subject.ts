import { isoOf, statusEntryDocument, SubjectService, type RecordedStatus } from '@penstock/api';
import { parseJson, printJson } from '@penstock/json';
import type { Command } from 'commander';
import { subject as typeAndId } from '../input/options';
import { table, type Output } from '../output/output';
import { plain } from '../output/text';
import { client } from '../server';

export function addSubjectCommands(program: Command, output: Output): void {
  program
    .command('subject')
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
}

function toStatusDocument({ entry, identifierJson, runId, at }: RecordedStatus) {
  return {
    ...(entry && statusEntryDocument(entry)),
    identifier: identifierJson ? parseJson(identifierJson) : undefined,
    runId: runId || null,
    at: isoOf(at),
  };
}
