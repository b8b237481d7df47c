import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { PUBLIC_SERVICES } from '@penstock/api';
import { ROOT, scratchFolder } from '@penstock/test-harness';
import MarkdownIt from 'markdown-it';
import { prose, table } from './markdown';

const REFERENCE = 'docs/reference';
const pages = new Map();

beforeAll(() => {
  const folder = scratchFolder();
  execFileSync('npm', ['run', 'generate:reference', '--', '--output', folder]);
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
  expect(lines).toEqual(
    expect.arrayContaining([
      '`/penstock.executor.v1.GateService/RunGate` · needs `pipeline:run`',
      '| `trigger` | string | Such as `"order.pre"`. |',
      '| `verdict` | [Verdict](#verdict) | What to do. |',
      '| `VERDICT_REJECTED` | 2 | A rule said no: show the reasons. |',
    ]),
  );
  expect(pages.get('observability.md')).toContain('a stream of `WatchEventsResponse`');
  expect(pages.get('common.md')).toContain('| `units` | map of string to double |');
});

test('every link leads to a file, and to exactly one heading', () => {
  const links = [...pages].flatMap(([page, text]) =>
    captures(text, /\]\(([^)]+)\)/g).map((target) => ({ page, target })),
  );
  const broken = links.filter(({ page, target }) => {
    const [file, anchor] = target.split('#');
    const path = join(ROOT, REFERENCE, file);
    if (!anchor) return !pages.has(file) && !existsSync(path);
    const headings = captures(pages.get(file || page) ?? readFileSync(path, 'utf8'), /^#+ (.*)/gm);
    const anchors = headings.map((heading) => heading.toLowerCase().replace(/[^\w -]/g, ''));
    return anchors.filter((each) => each === anchor).length !== 1;
  });
  expect(links.length).toBeGreaterThan(100);
  expect(broken).toEqual([]);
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
