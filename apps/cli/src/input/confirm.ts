import { createInterface } from 'node:readline/promises';
import { CliError, EXIT_FAILED } from '../failures';
import { plain } from '../output/text';

export const hasTerminal = () => process.stdin.isTTY;

/** Asks the person at the terminal, and throws unless they say yes. */
export async function confirm(question: string): Promise<void> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<string>((resolve) => terminal.once('close', () => resolve('')));
  const answer = await Promise.race([
    terminal.question(`${plain(question)} [y/N] `).catch(() => ''),
    closed,
  ]);
  terminal.close();
  if (!/^y(?:es)?$/i.test(answer.trim())) throw new CliError('Nothing was changed.', EXIT_FAILED);
}
