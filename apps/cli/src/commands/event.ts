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
    .description('publish an event, which starts each pipeline on its trigger once')
    .argument(
      '[payload]',
      'a JSON object, given as text, as @file, or as - for standard input',
      '{}',
    )
    .option('--id <id>', "the event's id; an id that has been used before starts nothing", notEmpty)
    .option(
      '--resource <key>',
      'a resource such as ticket:42, for the code that waits on it (repeatable)',
      repeated,
    )
    .option('--author <name>', 'who caused the event', notEmpty)
    .option('--wait', "wait until the event's run has ended, and print it")
    .option(
      '--pipeline <name>',
      'the pipeline whose run to wait for, if the event starts several',
      notEmpty,
    )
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
      if (!run && options.pipeline) {
        throw new CliError(
          `Published the event ${id}, which has started no run of "${options.pipeline}".`,
        );
      }
      if (run) printOwnRun(output, run);
      else output.done({ id }, `Published the event ${id}. No enabled pipeline has its trigger.`);
    });
}
