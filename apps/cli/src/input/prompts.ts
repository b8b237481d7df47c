import { createInterface } from 'node:readline';
import { Writable } from 'node:stream';
import { CliError } from '../failures';

/**
 * Asks for secrets, which a terminal does not show as they are typed. Without a terminal, each
 * answer is the next line of standard input.
 */
export function secretPrompts() {
  const reader = createInterface({
    input: process.stdin,
    output: new Writable({ write: (_chunk, _encoding, done) => done() }),
    terminal: process.stdin.isTTY,
    historySize: 0,
  });
  const lines = reader[Symbol.asyncIterator]();
  // The terminal is in raw mode, where Ctrl-C would otherwise only end the input.
  reader.once('SIGINT', () => {
    reader.close();
    process.kill(process.pid, 'SIGINT');
  });
  return {
    /** `what` is such as "login code". */
    async ask(what: string): Promise<string> {
      process.stderr.write(`Enter the ${what}: `);
      const line = await lines.next();
      process.stderr.write('\n');
      if (line.done) throw new CliError(`The input ended before it gave the ${what}.`);
      return line.value;
    },
    close: () => reader.close(),
  };
}
