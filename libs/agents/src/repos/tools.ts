import { ownMember } from '@penstock/json';
import { failure } from '@penstock/sdk/delegation';
import { unknownName } from '@penstock/validation';
import { z } from 'zod';
import type { ToolOffer } from '../models/call';
import type { RepoSettings } from '../settings';
import { checkedArguments } from '../tools/arguments';
import { inputSchemaOf, parsedArguments } from '../tools/tool';
import { Checkout, type Snapshot } from './checkout';
import * as files from './files';
import { complaintOf, noneAsEmpty } from './git';
import { pathWithin } from './paths';

const MOST_PATHS = 1000;
const MOST_MATCHES = 200;
const LONGEST_MATCH = 300;
const MOST_LISTED_BYTES = 32 * 1024 * 1024;
/** Below what a model is shown of a result, so that it is told where to read on. */
const LONGEST_PAGE = 40_000;

interface RepoTool<Input extends z.ZodObject = z.ZodObject> {
  description: string;
  input: Input;
  changesFiles: boolean;
  run(input: z.output<Input>, checkout: Checkout, repo: RepoSettings): Promise<string>;
}

function repoTool<Input extends z.ZodObject>(tool: RepoTool<Input>): RepoTool {
  return tool;
}

const path = z.string().min(1).describe('From the root of the repository, such as src/cart.js.');
const within = z
  .string()
  .default('')
  .describe('A folder or a file. Leave it out for the whole repository.');

const TOOLS: Record<string, RepoTool> = {
  repo_list: repoTool({
    description: 'Lists the files below a folder.',
    input: z.strictObject({ path: within }),
    changesFiles: false,
    async run(input, checkout) {
      return firstOf(await linesOf(checkout, ['ls-files'], input.path), MOST_PATHS, 'files');
    },
  }),
  repo_search: repoTool({
    description: 'Finds the lines that hold a text, and gives each as path:line:text.',
    input: z.strictObject({
      text: z.string().regex(/^[^\0\n]+$/, 'Give one line'),
      isRegex: z
        .boolean()
        .default(false)
        .describe('Reads the text as a POSIX extended regular expression.'),
      path: within,
    }),
    changesFiles: false,
    async run({ text, isRegex, ...input }, checkout) {
      const args = ['grep', '--no-color', '--line-number', '-I', isRegex ? '-E' : '-F', '-e', text];
      const lines = await linesOf(checkout, args, input.path);
      return firstOf(
        lines.map((line) => line.slice(0, LONGEST_MATCH)),
        MOST_MATCHES,
        'matches',
      );
    },
  }),
  repo_read: repoTool({
    description: 'Gives the text of a file.',
    input: z.strictObject({ path, fromLine: z.int().min(1).default(1) }),
    changesFiles: false,
    async run({ fromLine, ...input }, checkout) {
      const text = (await files.readShown(checkout, input.path))
        .split('\n')
        .slice(fromLine - 1)
        .join('\n');
      if (text.length <= LONGEST_PAGE) return text;
      const lines = text.slice(0, LONGEST_PAGE).split('\n');
      const page = lines.length > 1 ? lines.slice(0, -1) : [`${lines[0]}[This line is cut short.]`];
      return `${page.join('\n')}\n[The file goes on. Read it with fromLine ${fromLine + page.length}.]`;
    },
  }),
  repo_edit: repoTool({
    description: 'Replaces a text that occurs exactly once in a file.',
    input: z.strictObject({ path, oldText: z.string().min(1), newText: z.string() }),
    changesFiles: true,
    async run(input, checkout) {
      await files.replace(checkout, input.path, input.oldText, input.newText);
      return `Edited ${input.path}.`;
    },
  }),
  repo_write: repoTool({
    description: 'Creates a file, or replaces all of its text.',
    input: z.strictObject({ path, content: z.string() }),
    changesFiles: true,
    async run(input, checkout) {
      await files.write(checkout, input.path, input.content);
      return `Wrote ${input.path}.`;
    },
  }),
  repo_delete: repoTool({
    description: 'Deletes a file.',
    input: z.strictObject({ path }),
    changesFiles: true,
    async run(input, checkout) {
      await files.remove(checkout, input.path);
      return `Deleted ${input.path}.`;
    },
  }),
  repo_run: repoTool({
    description:
      "Runs one of the repository's commands, and gives its exit code and the end of its output.",
    input: z.strictObject({ command: z.string() }),
    changesFiles: true,
    async run({ command }, checkout, { commands }) {
      const line = ownMember(commands, command);
      if (!line) {
        throw failure('invalid_input', unknownName('command', command, Object.keys(commands)));
      }
      const { exitCode, output } = await checkout.run(line);
      return `Exit code ${exitCode}\n${output}`;
    },
  }),
};

export function isRepoTool(name: string): boolean {
  return Object.hasOwn(TOOLS, name);
}

export function repoToolOffers({ commands }: RepoSettings): ToolOffer[] {
  const names = Object.keys(commands);
  return Object.entries(TOOLS).flatMap(([name, { description, input }]) => {
    if (name !== 'repo_run') return { name, description, inputSchema: inputSchemaOf(input) };
    if (names.length === 0) return [];
    return {
      name,
      description,
      inputSchema: inputSchemaOf(input.extend({ command: z.enum(names) })),
    };
  });
}

/** Carries out a call on a checkout that has been restored. */
export async function useRepoTool(
  checkout: Checkout,
  repo: RepoSettings,
  name: string,
  args: unknown,
): Promise<{ result: string; snapshot?: Snapshot }> {
  const tool = ownMember(TOOLS, name);
  if (!tool) throw new TypeError(`${name} is no tool of a repository`);
  const input = await parsedArguments(tool.input, checkedArguments(args));
  const run = () => tool.run(input, checkout, repo);
  return tool.changesFiles ? checkout.change(run) : { result: await run() };
}

async function linesOf(checkout: Checkout, args: string[], given: string): Promise<string[]> {
  const below = (await pathWithin(checkout.files, given)) || '.';
  const listed = await checkout
    .git(['--literal-pathspecs', ...args, '--', below], { mostBytes: MOST_LISTED_BYTES })
    .catch(noneAsEmpty)
    .catch((error: unknown) => {
      throw new Error(
        error instanceof RangeError ? 'There are too many. Ask for less' : complaintOf(error),
      );
    });
  return listed.toString().split('\n').filter(Boolean);
}

function firstOf(lines: string[], most: number, what: string): string {
  if (lines.length === 0) return `There are no ${what}.`;
  const more =
    lines.length > most
      ? [`[${lines.length - most} more ${what} are left out. Ask for less.]`]
      : [];
  return [...lines.slice(0, most), ...more].join('\n');
}
