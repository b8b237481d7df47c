import { canonicalDefinition } from '@penstock/graph';
import { parseJson, printJson } from '@penstock/json';
import { createTwoFilesPatch } from 'diff';
import type { EntityManager } from 'typeorm';
import { findPipeline, getVersion, type PipelineRow } from '../catalog/pipelines';
import { isCandidateEdit, type Edit } from '../changes/edits';
import { Variables } from '../variables/store';
import { personBehind } from './people';
import type { ReviewRow } from './store';

/** Past this many changed lines, finding the shortest diff takes too long. */
const LONGEST_SEARCH = 2000;

/** What a reviewer is shown of a change. */
export async function describeReview(sql: EntityManager, review: ReviewRow) {
  const { organizationId, author, edits, testsPassed } = review;
  const parts = [];
  for (const edit of edits) parts.push(await describeEdit(sql, organizationId, edit));
  const [first] = parts;
  const more = parts.length - 1;
  return {
    title:
      more > 0
        ? `${first?.title}, and ${more} more ${more === 1 ? 'change' : 'changes'}`
        : first?.title,
    author,
    requester: await personBehind(sql, organizationId, author),
    diff: parts
      .map(({ diff }) => diff)
      .join('')
      .toWellFormed(),
    tests:
      testsPassed === 0
        ? 'No saved test covers it.'
        : `It passes the ${testsPassed} saved ${testsPassed === 1 ? 'test that covers' : 'tests that cover'} it.`,
    hasSeveralParts: more > 0,
    pipelineIds: edits.flatMap((edit) => (isCandidateEdit(edit) ? edit.pipelineId : [])),
  };
}

async function describeEdit(sql: EntityManager, organizationId: string, edit: Edit) {
  if (edit.kind === 'variable') {
    const { name, value } = edit;
    const stored = await sql.findOneBy(Variables, { organizationId, name });
    return {
      title: `${value === null ? 'Delete' : 'Set'} the variable ${name}`,
      diff: diffOf(`variable ${name}`, stored?.value, value ?? undefined),
    };
  }
  const row = await findPipeline(sql, organizationId, edit.pipelineId);
  if (!row) return { title: 'Change a pipeline that has been deleted', diff: '' };
  const current = await getVersion(sql, row);
  const definition = row.codeState ? undefined : canonicalDefinition(parseJson(current.definition));
  const { key, trigger, enabled, gate, concurrency } = row;
  const settings = { key, trigger, enabled, gate, concurrency };
  if (edit.kind === 'deletion') {
    return { title: `Delete ${key}`, diff: diffOf(key, settings, undefined) };
  }
  if (edit.kind === 'tests') {
    return {
      title: `Change the tests of ${key}`,
      diff: diffOf(`${key} tests`, parseJson(current.tests), parseJson(edit.testsJson)),
    };
  }
  if (edit.kind === 'switches') {
    const { enabled: isOn } = edit.switches;
    const title =
      isOn === undefined
        ? `Change the settings of ${key}`
        : `${isOn ? 'Enable' : 'Disable'} ${key}`;
    // What is switched on is shown whole, since a pipeline that is new has had no review.
    return {
      title,
      diff:
        diffOf(key, settings, { ...settings, ...edit.switches }) +
        (isOn ? diffOf(`${key} definition`, undefined, definition) : ''),
    };
  }

  const candidate = await getVersion(sql, row, -edit.number);
  const tests = row.candidate?.hasOwnTests ? candidate.tests : current.tests;
  return {
    title: edit.kind === 'promotion' ? `Change ${key}` : trialTitle(row),
    diff:
      diffOf(key, definition, canonicalDefinition(parseJson(candidate.definition))) +
      diffOf(`${key} tests`, parseJson(current.tests), parseJson(tests)),
  };
}

function trialTitle({ key, candidate }: PipelineRow): string {
  const share = candidate?.percent ? `, at first for ${candidate.percent}% of subjects` : '';
  return `Allow a change to ${key}${share}`;
}

function diffOf(name: string, before: unknown, after: unknown): string {
  const [old = '', next = ''] = [before, after].map((each) =>
    each === undefined ? '' : `${printJson(each, 2)}\n`,
  );
  if (old === next) return '';
  const patch = createTwoFilesPatch(name, name, old, next, undefined, undefined, {
    maxEditLength: LONGEST_SEARCH,
  });
  if (patch) return patch.slice(patch.indexOf('--- '));
  const marked = (mark: string, text: string) => text.replace(/^(?=.)/gm, mark);
  return `--- ${name}\n+++ ${name}\n${marked('-', old)}${marked('+', next)}`;
}
