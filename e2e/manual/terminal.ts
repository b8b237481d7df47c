import { spawnSync } from 'node:child_process';
import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Child } from '@penstock/local-stack';
import { cleanEnv, ROOT, Stack } from '@penstock/test-harness';

/** Keeps the shell's variables between commands, and skips the second that `npx` takes to start. */
const PRELUDE = `
penstock() { node "${ROOT}/dist/penstock.js" "$@"; }
npx() { "$@"; }
source .variables
trap 'set | grep -E "^[A-Z_]+_KEY=" > .variables' EXIT
`;

/** The terminals of someone who follows a page, in a scratch folder that looks like a clone. */
export class Terminal {
  stack;
  background = [];
  /** What the words ID and TRACE_ID stand for in a command: the latest that were printed. */
  ids = { ID: '', TRACE_ID: '' };

  /** Follows a block that has `npm start`. A second such block restarts the stack on its data. */
  async start(block) {
    const [, settings, options] = /^(.*)npm start(.*)$/m.exec(block.replaceAll('\\\n', ''));
    if (this.stack) await this.stack.stop();
    else this.createFolder(options);

    for (const [, script] of block.matchAll(/^node (\S+) &$/gm)) {
      const logFile = join(this.stack.folder, `background-${this.background.length}.log`);
      const child = new Child(process.execPath, [script], { name: script, logFile });
      this.background.push(child);
      await child.ready(async () => readFileSync(logFile, 'utf8') !== '');
    }
    const pairs = [...settings.matchAll(/(\w+)=(\S+)/g)].map(([, name, value]) => [name, value]);
    await this.stack.start(Object.fromEntries(pairs));
  }

  createFolder(options) {
    this.stack = new Stack({ examples: !options.includes('--empty') });
    for (const name of ['examples', 'node_modules', 'proto']) {
      symlinkSync(join(ROOT, name), join(this.stack.folder, name));
    }
    writeFileSync(join(this.stack.folder, '.variables'), '');
  }

  /** Gives all that a command prints, on either stream. */
  run(command) {
    const typed = command
      .replace(/\b(?:TRACE_)?ID\b/g, (word) => this.ids[word])
      .replaceAll('http://127.0.0.1:7400', this.stack.dev.url);
    const { stdout, status } = spawnSync('bash', ['-c', `${PRELUDE}\nexec 2>&1\n${typed}`], {
      cwd: this.stack.folder,
      env: cleanEnv(),
      encoding: 'utf8',
      timeout: 100_000,
    });
    this.ids.ID = /\b[\da-f]{8}-[\da-f-]{27}\b/.exec(stdout)?.[0] ?? this.ids.ID;
    this.ids.TRACE_ID = /\b[\da-f]{32}\b/.exec(stdout)?.[0] ?? this.ids.TRACE_ID;
    const output = stdout.replaceAll(this.stack.dev.url, 'http://127.0.0.1:7400');
    return status === 0 || output ? output : `It printed nothing, and exited with ${status}.`;
  }

  async close() {
    await Promise.all(this.background.map((child) => child.close()));
    await this.stack?.close();
  }
}
