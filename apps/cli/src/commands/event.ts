import { Code } from '@connectrpc/connect';
import { EventService } from '@penstock/api';
import { printJson } from '@penstock/json';
import type { Command } from 'commander';
import { CliError } from '../failures';
import { readJsonArgument } from '../input/files';
import { labelsOf, withLabelOptions, type LabelOptions } from '../input/labels';
import { notEmpty, repeated } from '../input/options';
import type { Output } from '../output/output';
import { printOwnRun } from '../output/run';
import { client, tolerate } from '../server';
import { endOf } from '../waiting';

type PublishOptions = LabelOptions & {
  id?: string;
  resource?: string[];
  author?: string;
  wait?: boolean;
  pipeline?: string;
};

export function addEventCommands(program: Command, output: Output): void {
  const event = program.command('event');

  withLabelOptions(event.command('publish <type>'))
    .description('store an event, whose pipelines then run once')
    .argument('[payload]', 'a JSON object, @file or -', '{}')
    .option('--id <id>', 'its id; one that was seen before starts nothing', notEmpty)
    .option(
      '--resource <key>',
      'what it is about, for the runs that wait on that; repeatable',
      repeated,
    )
    .option('--author <name>', 'who caused it', notEmpty)
    .option('--wait', 'print its run, once that has ended')
    .option('--pipeline <name>', 'the run to wait for, if it starts several', notEmpty)
    .action(async (type: string, argument: string, options: PublishOptions) => {
      const payloadJson = printJson(await readJsonArgument(argument, 'The payload'));
      const { resource: resources, author } = options;
      const request = {
        type,
        payloadJson,
        id: options.id,
        resources,
        author,
        ...labelsOf(options),
      };
      const { id } = await client(EventService).publishEvent(request);
      if (!options.wait) return output.done({ id }, `Published the event ${id}.`);

      const waiting = endOf({ eventId: id, pipeline: options.pipeline }).catch(
        tolerate(Code.NotFound),
      );
      const run = await waiting.catch((error: unknown) => {
        tolerate(Code.FailedPrecondition)(error);
        throw new CliError(
          `The event ${id} has started several runs. Name one with: --id ${id} --pipeline NAME`,
        );
      });
      if (run) printOwnRun(output, run);
      else output.done({ id }, `Published the event ${id}. No enabled pipeline has its trigger.`);
    });
}
