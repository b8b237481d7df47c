import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { PUBLIC_SERVICES } from '@penstock/api';
import { scratchFolder } from '@penstock/test-harness';
import MarkdownIt from 'markdown-it';
import { prose, table } from '../markdown';

const REFERENCE = 'docs/reference/api/rpc';
const pages = new Map();

beforeAll(() => {
  const folder = scratchFolder();
  execFileSync('npm', ['run', 'generate:rpcs', '--', '--output', folder]);
  for (const name of readdirSync(join(folder, REFERENCE))) {
    pages.set(name, readFileSync(join(folder, REFERENCE, name), 'utf8'));
  }
  rmSync(folder, { recursive: true });
});

const captures = (text, pattern) => [...text.matchAll(pattern)].map(([, capture]) => capture);
const everything = () => [...pages.values()].join('\n');

test('it has the services that reflection lists, and nothing that only the others use', () => {
  expect(new Set(captures(everything(), /^`\/([\w.]+)\//gm))).toEqual(
    new Set(PUBLIC_SERVICES.map(({ typeName }) => typeName)),
  );
  expect(everything()).not.toMatch(/DirectoryService|ResolveToken|PersonHolder/);
});

test('an RPC has its comment, its permission, and each field with its type', () => {
  const lines = pages.get('executor.md').split('\n');
  const rows = [
    /^`\/penstock.executor.v1.GateService\/RunGate` · needs `pipeline:run`$/,
    /^\| `trigger` \| string \| .*`"order.pre"`/,
    /^\| `verdict` \| \[Verdict\]\(#verdict\) \| \w/,
    /^\| `VERDICT_REJECTED` \| 2 \| \w/,
  ];
  expect(lines).toEqual(expect.arrayContaining(rows.map((row) => expect.stringMatching(row))));
  expect(pages.get('observability.md')).toContain('a stream of `WatchEventsResponse`');
  expect(pages.get('common.md')).toContain('| `units` | map of string to double |');
});

test.each([
  ['Matches [a-z]* or [0-9]*.', 'Matches [a-z]* or [0-9]*.'],
  ['A <name>, &amp; or __proto__.', 'A &lt;name&gt;, &amp;amp; or __proto__.'],
  [
    'As "key:<id>",\n or `a|b`.',
    'As <code>&quot;key:&lt;id&gt;&quot;</code>, or <code>a|b</code>.',
  ],
  ['This | that.\n\n Then more.', 'This | that.<br><br>Then more.'],
])('the comment %j reads in a table as it was written', (comment, html) => {
  const rendered = new MarkdownIt({ html: true }).render(table(['About'], [[prose(comment)]]));
  expect(rendered).toContain(`<td>${html}</td>`);
});
