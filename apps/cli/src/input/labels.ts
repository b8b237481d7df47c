import type { Command } from 'commander';
import { CliError } from '../failures';
import { pairs, subject } from './options';

export interface LabelOptions {
  subject?: { type: string; id: string };
  subjectKey?: Record<string, string>;
  correlationId?: string;
}

export function withLabelOptions(command: Command): Command {
  return command
    .option('--subject <type:id>', 'the subject that it is about, such as order:1042', subject)
    .option(
      '--subject-key <name=value>',
      'another name of the subject, such as externalCode=SO-1001 (repeatable)',
      pairs,
    )
    .option('--correlation-id <id>', 'a reference of your own, by which you can search history');
}

export function labelsOf({ subject: about, subjectKey: keys, correlationId }: LabelOptions) {
  if (keys && !about) throw new CliError('--subject-key needs --subject.');
  return { subject: about && { ...about, keys }, correlationId };
}
