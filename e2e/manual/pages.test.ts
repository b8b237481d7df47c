// What can be checked in the manual without running it. `examples.isolated.test.ts` runs it.
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { loadEveryCommand } from '@penstock/cli/program';
import { checkDefinition } from '@penstock/graph';
import { parseYaml } from '@penstock/json/yaml';
import { ROOT } from '@penstock/test-harness';
import { parse } from 'yaml';
import { readEveryPage, readPage } from './pages';

const pages = readEveryPage();
const byPath = new Map(pages.map((page) => [page.path, page]));
const blocks = pages.flatMap(({ path, blocks: own }) =>
  own.map((block) => ({ ...block, place: `${path}:${block.line}` })),
);

const localLinks = pages.flatMap(({ path, links }) =>
  links
    .filter((link) => !/^[a-z]+:/.test(link))
    .map((link) => {
      const [file, anchor] = link.split('#');
      return { from: path, to: file ? join(dirname(path), file) : path, anchor };
    }),
);

test('every link leads to a file, and to exactly one heading if it names one', () => {
  const broken = localLinks.filter(({ to, anchor }) =>
    anchor
      ? byPath.get(to)?.anchors.filter((each) => each === anchor).length !== 1
      : !existsSync(join(ROOT, to)),
  );
  expect(localLinks.length).toBeGreaterThan(500);
  expect(broken).toEqual([]);
});

test("the manual's index links to every page", () => {
  const indexes = ['docs/README.md', 'docs/reference/api/rpc/README.md'];
  const listed = localLinks.filter(({ from }) => indexes.includes(from)).map(({ to }) => to);
  const unlisted = [...byPath.keys()].filter(
    (path) => path.startsWith('docs/') && ![...listed, ...indexes].includes(path),
  );
  expect(unlisted).toEqual([]);
});

test('every alert has an entry in the runbook, and names it', () => {
  const runbook = readPage('docs/guides/on-call.md');
  const [{ rules }] = parse(readFileSync(join(ROOT, 'infra/alerts.yaml'), 'utf8')).groups;
  const entries = runbook.anchors.filter((anchor) => anchor.startsWith('penstock'));
  expect(rules.map(({ annotations }) => annotations.runbook)).toEqual(
    entries.map((anchor) => `${runbook.path}#${anchor}`),
  );
  expect(entries).toEqual(rules.map(({ alert }) => alert.toLowerCase()));
});

test('every graph that a page shows would be saved, with no warning', () => {
  const graphs = blocks
    .filter(({ language, content }) => language === 'yaml' && /^ *(?:nodes|steps):/m.test(content))
    // A table's rows are read by the command, so the pages that run cover those.
    .filter(({ content }) => !content.includes('rowsFile:'));
  const faults = graphs.flatMap(({ content, place }) => {
    const { value, fault } = parseYaml(content);
    if (fault) return [`${place}: ${fault}`];
    const { violations, warnings } = checkDefinition(
      Array.isArray(value) ? { steps: value } : (value.definition ?? value),
    );
    return [...violations, ...warnings].map(({ message }) => `${place}: ${message}`);
  });
  expect(graphs.length).toBeGreaterThan(20);
  expect(faults).toEqual([]);
});

test('every command that a page shows exists, with its options', async () => {
  const root = { commands: await loadEveryCommand(), options: [] };
  const calls = blocks
    .filter(({ language }) => ['sh', 'console'].includes(language))
    .flatMap(({ content, place }) => {
      const lines = content.replaceAll('\\\n', '');
      const found = lines.matchAll(/^(?:\$ )?(?:\w+=\S+ +)*(?:npx )?penstock ([^|#>\n]+)/gm);
      return [...found].map(([, call]) => ({ place, words: call.trim().split(/\s+/) }));
    });
  const faults = calls.flatMap(({ place, words }) => {
    let command = root;
    for (const word of words) {
      if (!command?.commands.length) break;
      command = command.commands.find((each) => each.name() === word);
    }
    if (!command) return [`${place}: ${words.join(' ')}`];
    const known = ['--json', ...command.options.map(({ long }) => long)];
    return words
      .filter((word) => /^--[a-z]/.test(word) && !known.includes(word))
      .map((word) => `${place}: ${word}`);
  });
  expect(calls.length).toBeGreaterThan(100);
  expect(faults).toEqual([]);
});
