import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '@penstock/test-harness';
import MarkdownIt from 'markdown-it';

const markdown = new MarkdownIt({ html: true });

/** Reads a Markdown file, given its path from the repository's root. */
export function readPage(path) {
  const text = readFileSync(join(ROOT, path), 'utf8');
  const tokens = markdown.parse(text, {});
  const blocks = tokens
    .filter(({ type }) => type === 'fence')
    .map(({ info, content, map }) => ({
      language: info.split(' ')[0],
      /** The name under which the page has its reader save the block. */
      file: /title="(.+)"/.exec(info)?.[1],
      content,
      line: map[0] + 1,
    }));
  const links = tokens
    .flatMap(({ children }) => children ?? [])
    .flatMap((token) => token.attrGet('href') ?? token.attrGet('src') ?? []);
  const anchors = tokens
    .filter((_, index) => tokens[index - 1]?.type === 'heading_open')
    .map(({ content }) => anchorOf(content));
  return { path, text, blocks, links, anchors };
}

/** The anchor that GitHub gives to a heading. */
function anchorOf(heading) {
  const words = heading.replace(/\]\(.*?\)/g, '').toLowerCase();
  return words.replace(/[^\p{L}\d _-]/gu, '').replaceAll(' ', '-');
}

/** Every Markdown file of the project, including those that are not committed yet. */
export function readEveryPage() {
  const args = ['ls-files', '--cached', '--others', '--exclude-standard', '*.md'];
  const paths = execFileSync('git', args, { cwd: ROOT, encoding: 'utf8' }).trim().split('\n');
  return paths.filter((path) => existsSync(join(ROOT, path))).map(readPage);
}
