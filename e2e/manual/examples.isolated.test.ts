// Follows each page that shows a terminal, as its reader would. CONTRIBUTING.md says how to write one.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { eventually, ROOT, writeFiles } from '@penstock/test-harness';
import { onTestFinished } from 'vitest';
import { readEveryPage } from './pages';
import { Terminal } from './terminal';

const isRecording = process.env.RECORD_MANUAL === '1';
/** While recording there is no output to wait for, so this is how long history and traces get. */
const SETTLE_MS = 3000;

/** These only read, so they are repeated until what they read has caught up. */
const ONLY_READS = /penstock \w+ (?:list|get|status|problems|candidate)\b|curl .*:4318/;

const pages = readEveryPage().filter(({ blocks }) =>
  blocks.some(({ language }) => language === 'console'),
);

/** Takes out what differs from one run to the next: ids, timings and the widths of columns. */
function steady(output) {
  return output
    .replace(/^Timeline\n(?: {2}.*\n)+/m, 'Timeline\n')
    .replace(/\b[\da-f]{8}-[\da-f-]{27}\b|\b[\da-f]{32}\b/g, '<id>')
    .replace(/…[\da-f]{8}\b/g, '<id>')
    .replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, '<time>')
    .replace(/\b[\d.,]+ (?:ms|s)\b/g, '<duration>')
    .replace(/(?<=\S) +/g, ' ')
    .replace(/ +$/gm, '')
    .trim();
}

/** Each command of a block, with its continued lines, and the output that the page shows. */
function exchangesIn(content) {
  const found = content.matchAll(/^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)/gm);
  return [...found].map(([, command, shown]) => ({ command, shown }));
}

async function expectShownOutput(terminal, { content }) {
  for (const { command, shown } of exchangesIn(content)) {
    const compare = () =>
      expect(`${command}\n${steady(terminal.run(command))}`).toBe(`${command}\n${steady(shown)}`);
    await (ONLY_READS.test(command) ? eventually(compare) : compare());
  }
}

/** Gives the block with today's output. What has not really changed stays as it is. */
async function record(terminal, { content }) {
  let recorded = '';
  for (const { command, shown } of exchangesIn(content)) {
    if (ONLY_READS.test(command)) await sleep(SETTLE_MS);
    const printed = terminal.run(command).replace(/ +$/gm, '');
    recorded += `$ ${command}\n${steady(printed) === steady(shown) ? shown : printed}`;
  }
  return recorded;
}

/** Replaces the last block first, so that the earlier ones keep their lines. */
function rewrite({ path, text }, recordings) {
  const lines = text.split('\n');
  for (const [{ line, content }, recorded] of recordings.toReversed()) {
    lines.splice(line, content.split('\n').length - 1, recorded.trimEnd());
  }
  writeFileSync(join(ROOT, path), lines.join('\n'));
}

test('the README, the tutorial and the guides to rules are among the pages that run', () => {
  const guides = ['violations', 'lookup-table', 'tenant-limits', 'calling-a-partner', 'failures'];
  expect(pages.map(({ path }) => path)).toEqual(
    expect.arrayContaining([
      'README.md',
      'docs/tutorial.md',
      ...guides.map((name) => `docs/guides/${name}.md`),
    ]),
  );
});

test.each(pages)('$path prints what it shows', async (page) => {
  const terminal = new Terminal();
  onTestFinished(() => terminal.close());
  const recordings = [];

  for (const block of page.blocks) {
    const { language, file, content } = block;
    if (file) writeFiles(terminal.stack.folder, { [file]: content });
    else if (language === 'sh' && content.includes('npm start')) await terminal.start(content);
    else if (language === 'console') {
      if (isRecording) recordings.push([block, await record(terminal, block)]);
      else await expectShownOutput(terminal, block);
    }
  }

  if (isRecording) rewrite(page, recordings);
});
