import { existsSync } from 'node:fs';
import { isoOf, pipelineDocument, PipelineService, readAll } from '@penstock/api';
import { canonicalDefinition, sameMeaning } from '@penstock/graph';
import { parseJson, printJson, type Json } from '@penstock/json';
import type { Command } from 'commander';
import { createTwoFilesPatch } from 'diff';
import { CliError } from '../failures';
import { readGraphFile } from '../input/graph-file';
import { wholeNumber } from '../input/options';
import type { Output } from '../output/output';
import { printSaved } from '../output/pipeline';
import { tableDiffLines, withoutRows } from '../output/table-diffs';
import { diffLine } from '../output/text';
import { client } from '../server';
import { refuseFaulty } from './pipeline-files';

export function addVersionCommands(pipeline: Command, output: Output): void {
  pipeline
    .command('versions <key>')
    .description("list a pipeline's versions")
    .action(async (key: string) => {
      const versions = await readAll(
        (page) => client(PipelineService).listPipelineVersions({ ...page, pipeline: key }),
        (page) => page.versions,
      );
      output.list(
        versions.map(({ version, createdBy, createdAt }) => ({
          version,
          createdBy,
          createdAt: isoOf(createdAt),
        })),
        {
          version: (each) => each.version,
          saved: (each) => each.createdAt,
          by: (each) => each.createdBy,
        },
        '',
      );
    });

  pipeline
    .command('diff <key-or-file>')
    .description('compare two versions, or a file with what is saved')
    .argument(
      '[from]',
      'the older version; the default is the one before the newer',
      wholeNumber(1),
    )
    .argument('[to]', 'the newer version; the default is the current one', wholeNumber(1))
    .action(async (target: string, from?: number, to?: number) => {
      const isFile = /\.(?:json|ya?ml)$/i.test(target) && existsSync(target);
      printDiff(
        output,
        ...(await (isFile ? sidesOfFile(target, from) : sidesOfVersions(target, from, to))),
      );
    });

  pipeline
    .command('rollback <key>')
    .description("save an earlier version's definition as the next version")
    .argument(
      '[version]',
      'the version to go back to; the default is the one before the current one',
      wholeNumber(1),
    )
    .action(async (key: string, wanted?: number) => {
      const { version, etag } = await current(key);
      const request = { pipeline: key, version: wanted ?? before(key, version), etag };
      printSaved(output, await client(PipelineService).rollbackPipeline(request));
    });
}

interface Side {
  label: string;
  definition: Json;
}

async function current(key: string) {
  return pipelineDocument((await client(PipelineService).getPipeline({ pipeline: key })).pipeline);
}

function before(key: string, version: number): number {
  if (version === 1) throw new CliError(`${key} has no version before 1.`);
  return version - 1;
}

async function savedSide(key: string, version: number): Promise<Side> {
  const found = await client(PipelineService).getPipelineVersion({ pipeline: key, version });
  return {
    label: `${key} v${version}`,
    definition: parseJson(found.version?.definitionJson ?? ''),
  };
}

async function sidesOfVersions(key: string, from?: number, to?: number): Promise<[Side, Side]> {
  const newer = to ?? (await current(key)).version;
  return [await savedSide(key, from ?? before(key, newer)), await savedSide(key, newer)];
}

async function sidesOfFile(path: string, from?: number): Promise<[Side, Side]> {
  const { pipeline, definition } = refuseFaulty(await readGraphFile(path));
  if (!pipeline) throw new CliError(`${path} has no key to say which pipeline it is.`);
  const version = from ?? (await current(pipeline.key)).version;
  return [await savedSide(pipeline.key, version), { label: path, definition }];
}

/** Shows changes of meaning, and not of order or layout. */
function printDiff(output: Output, from: Side, to: Side): void {
  const textOf = ({ definition }: Side) =>
    `${printJson(withoutRows(canonicalDefinition(definition)), 2)}\n`;
  const changed = !sameMeaning(from.definition, to.definition);
  const patch = createTwoFilesPatch(from.label, to.label, textOf(from), textOf(to));
  const cells = tableDiffLines(from.definition, to.definition).map((line) => `${line}\n`);
  const diff = changed ? patch.slice(patch.indexOf('---')) + cells.join('') : '';
  output.result({ from: from.label, to: to.label, changed, diff }, () =>
    changed ? diff.trimEnd().split('\n').map(diffLine) : ['The definitions mean the same.'],
  );
}
