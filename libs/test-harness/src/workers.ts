import { readFileSync } from 'node:fs';
import { Child } from '@penstock/local-stack';
import { eventually } from './eventually';
import { writeFiles, type Files } from './features';
import { cleanEnv, COMMAND } from './paths';

interface Options {
  url: string;
  apiKey: string;
  features: string;
  logFile: string;
  env: Record<string, string>;
}

/** The built `penstock worker`. */
export class TestWorker {
  readonly child: Child;

  constructor(private readonly options: Options) {
    const { url, apiKey, features, logFile, env } = options;
    this.child = new Child(process.execPath, [COMMAND, 'worker', '--features', features], {
      name: 'worker',
      logFile,
      timeoutMs: 40_000,
      env: { ...cleanEnv(), ...env, PENSTOCK_URL: url, PENSTOCK_API_KEY: apiKey },
    });
  }

  get output(): string {
    return readFileSync(this.options.logFile, 'utf8');
  }

  /** Waits until it has logged something this many times. */
  async says(text: string, times = 1): Promise<this> {
    await eventually(() => {
      if (this.count(text) < times) throw new Error(`It has not said "${text}":\n${this.output}`);
    });
    return this;
  }

  serving(): Promise<this> {
    return this.says('Serving');
  }

  /** Changes its files, and waits until the new build serves. */
  async deploy(files: Files): Promise<void> {
    const times = this.count('Serving');
    writeFiles(this.options.features, files);
    await this.says('Serving', times + 1);
  }

  async kill(): Promise<void> {
    process.kill(this.child.pid ?? Number.NaN, 'SIGKILL');
    await this.child.ended;
  }

  close(): Promise<void> {
    return this.child.close();
  }

  private count(text: string): number {
    return this.output.split(text).length - 1;
  }
}
