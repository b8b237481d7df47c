import { hash } from 'node:crypto';
import type { ApplyConfigurationResponse, ResourceChange } from '@penstock/api';
import { isJsonObject, parseJson, type Json } from '@penstock/json';
import { structuredPatch } from 'diff';
import { warningLine } from './pipeline';
import { tableDiffLines, withoutRows } from './table-diffs';
import { diffLine, paint, plain } from './text';
import { printYaml } from './yaml';

/** Past this many changed lines, finding the shortest diff takes too long. */
const LONGEST_DIFF = 2000;

const MOST_TABLE_LINES = 200;

const PARTLY_WAITS =
  'The changes to graphs and variables wait for a review by a second person. Any others have been made.';

type ChangeDocument = ReturnType<typeof changeDocument>;

/** What an apply has done, for programs and for people. */
export function describeApplied(answer: ApplyConfigurationResponse, dryRun: boolean) {
  const { unchanged, warnings, reviewId } = answer;
  const changes = answer.changes.map(changeDocument);
  const kept = answer.kept.map(({ kind, name }) => ({ kind, name }));
  const count = (wanted: string) => changes.filter(({ action }) => action === wanted).length;
  const tally = `${count('create')} created, ${count('update')} updated, ${count('prune')} pruned, ${unchanged} unchanged.`;
  const summary = dryRun
    ? `Dry run, so nothing was changed. It would be: ${tally}`
    : `${reviewId ? 'Asked for' : 'Applied'}: ${tally}`;

  const lines = () => [
    ...changes.flatMap(changeLines),
    ...kept.map(({ kind, name }) =>
      plain(`keep ${kind} ${name}: it has no file, and stays in force`),
    ),
    ...warnings.map(warningLine),
    ...changes.flatMap(endpointLines),
    changes.length === 0 ? `No changes: ${unchanged} unchanged.` : summary,
    ...(reviewId ? [dryRun ? 'It would wait for a review.' : PARTLY_WAITS] : []),
  ];
  return {
    document: {
      dryRun,
      changes,
      unchanged,
      kept,
      warnings,
      ...(reviewId && !dryRun && { reviewId }),
    },
    lines,
  };
}

function changeDocument(change: ResourceChange) {
  const { resource, action, path, beforeJson, afterJson, url, secret, verifyToken } = change;
  return {
    action,
    kind: resource?.kind,
    name: resource?.name,
    file: path || null,
    before: beforeJson ? parseJson(beforeJson) : null,
    after: parseJson(afterJson),
    ...(url ? { url, secret } : {}),
    ...(verifyToken ? { verifyToken } : {}),
  };
}

function changeLines({ action, kind, name, file, before, after }: ChangeDocument): string[] {
  const heading = plain(`${action} ${kind} ${name} (${file ?? 'it has no file, and is disabled'})`);
  const definitionOf = (content: Json) => (isJsonObject(content) && content.definition) || null;
  const lines = [
    ...diffOf(before === null ? '' : printYaml(inBrief(before)), printYaml(inBrief(after))),
    ...tableDiffLines(definitionOf(before), definitionOf(after), MOST_TABLE_LINES),
  ];
  return [paint('bold', heading), ...lines.map(diffLine), ''];
}

/** A file's content without the parts that mean little as lines of YAML. */
function inBrief(content: Json): Json {
  if (!isJsonObject(content)) return content;
  const { definition, descriptorSet } = content;
  if (definition !== undefined) return { ...content, definition: withoutRows(definition) };
  if (typeof descriptorSet !== 'string') return content;
  return {
    ...content,
    descriptorSet: `(SHA-256 ${hash('sha256', Buffer.from(descriptorSet, 'base64')).slice(0, 12)})`,
  };
}

function diffOf(before: string, after: string): string[] {
  const limit = { maxEditLength: LONGEST_DIFF };
  const patch = structuredPatch('', '', before, after, '', '', limit);
  if (patch) return patch.hunks.flatMap(({ lines }, index) => (index ? [' …', ...lines] : lines));
  const marked = (mark: string, text: string) =>
    text
      .split('\n')
      .slice(0, -1)
      .map((line) => mark + line);
  return [...marked('-', before), ...marked('+', after)];
}

function endpointLines({ name, url, secret, verifyToken }: ChangeDocument): string[] {
  if (!url) return [];
  return [
    `The endpoint ${name} is new. Its secret is shown only this once.`,
    `  url     ${url}`,
    `  secret  ${secret}`,
    ...(verifyToken ? [`  verify token  ${verifyToken}`] : []),
  ].map(plain);
}
