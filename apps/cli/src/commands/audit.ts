import { AuditService, isoOf, readAll } from '@penstock/api';
import { parseJson, printJson } from '@penstock/json';
import type { Command } from 'commander';
import { limitOption } from '../input/options';
import type { Output } from '../output/output';
import { client } from '../server';

export function addAuditCommand(program: Command, output: Output): void {
  program
    .command('audit')
    .option('--action <action>', 'only this action, such as pipeline.updated')
    .option('--target <target>', 'only changes to the thing with this id or name')
    .addOption(limitOption())
    .action(async ({ limit, ...filters }: { action?: string; target?: string; limit: number }) => {
      const entries = await readAll(
        (page) => client(AuditService).listAuditEntries({ ...page, ...filters }),
        (page) => page.entries,
        limit,
      );
      output.list(
        entries.map(({ id, actor, action, target, detailJson, traceId, occurredAt }) => ({
          id,
          actor,
          action,
          target,
          detail: parseJson(detailJson),
          traceId,
          occurredAt: isoOf(occurredAt),
        })),
        {
          time: ({ occurredAt }) => occurredAt,
          actor: ({ actor }) => actor,
          action: ({ action }) => action,
          target: ({ target }) => target,
          detail: ({ detail }) => printJson(detail),
        },
        'Nothing matches.',
      );
    });
}
