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
    .option('--subject <type:id>', 'what it is about', subject)
    .option('--subject-key <name=value>', 'another name of the subject (repeatable)', pairs)
    .option('--correlation-id <id>', 'your own reference');
}

export function labelsOf({ subject: about, subjectKey: keys, correlationId }: LabelOptions) {
  if (keys && !about) throw new CliError('--subject-key needs --subject.');
  return { subject: about && { ...about, keys }, correlationId };
}
