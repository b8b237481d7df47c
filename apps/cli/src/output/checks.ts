import type { Gap } from '@penstock/graph';
import { paint, plain } from './text';

const MOST_NAMED = 50;
const PLURALS = { branch: 'branches', rule: 'rules', row: 'rows' };

/** How one graph's saved tests have gone. */
export interface Checked {
  key: string;
  file: string;
  tests: { name: string; failure: string | null }[];
  unreached: Gap[];
}

const failuresOf = ({ tests }: Checked) => tests.flatMap(({ failure }) => failure ?? []);

export function checkLines(checked: Checked): string[] {
  const { key, tests, unreached } = checked;
  const failures = failuresOf(checked);
  const tally =
    tests.length === 0
      ? 'it has no tests'
      : `${tests.length - failures.length} of ${tests.length} passed`;
  return [
    plain(`${key}: ${tally}.`),
    ...failures.map((failure) => `  ${paint('red', '✗')} ${plain(failure)}`),
    ...gapsInWords(unreached).map((gap) => paint('dim', plain(`  No test reaches ${gap}.`))),
  ];
}

function gapsInWords(gaps: Gap[]): string[] {
  const groups = new Map<string, Gap[]>();
  for (const gap of gaps) {
    const group = groups.get(`${gap.kind} ${gap.nodeId}`) ?? [];
    groups.set(`${gap.kind} ${gap.nodeId}`, group);
    group.push(gap);
  }
  return [...groups.values()].flatMap((group) => {
    const [first] = group;
    if (!first) return [];
    const { kind, nodeId } = first;
    if (kind === 'node') return `the node "${nodeId}"`;
    const names = group
      .slice(0, MOST_NAMED)
      .map(({ name }) => name)
      .join(', ');
    const more = group.length > MOST_NAMED ? ` and ${group.length - MOST_NAMED} more` : '';
    return `the ${group.length > 1 ? PLURALS[kind] : kind} ${names}${more} of "${nodeId}"`;
  });
}

export async function junitReport(graphs: Checked[]): Promise<string> {
  const { create } = (await import('xmlbuilder')).default;
  const counts = (some: Checked[]) => ({
    tests: some.flatMap(({ tests }) => tests).length,
    failures: some.flatMap(failuresOf).length,
  });
  const root = create('testsuites', { encoding: 'UTF-8', invalidCharReplacement: '\uFFFD' }).att(
    counts(graphs),
  );
  for (const checked of graphs) {
    const { key, file, tests } = checked;
    const suite = root.ele('testsuite', { name: key, file, ...counts([checked]) });
    for (const { name, failure } of tests) {
      const testCase = suite.ele('testcase', { name, classname: key });
      if (failure) testCase.ele('failure', { message: failure }, failure);
    }
  }
  return `${root.end({ pretty: true })}\n`;
}
