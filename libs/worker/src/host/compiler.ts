import { hash } from 'node:crypto';
import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { SourceMap } from 'node:module';
import { join } from 'node:path';
import { createJiti, type TransformOptions, type TransformResult } from 'jiti';
import type { CompilerOptions, TranspileOutput } from 'typescript';
import { emitOptionsOf, Tsconfigs, withMappedImports } from './tsconfig';
import { ts } from './typescript';

interface Compiled {
  code: string;
  /** For each line of the code, the line of the source that it came from. */
  lines: number[];
}

/** How jiti's own transform begins what it gives for a file that it cannot parse. */
const JITI_ERROR = 'exports.__JITI_ERROR__ = ';

/**
 * Turns the authors' files into what jiti runs. TypeScript's own compiler removes the types, so
 * that its syntax means here what it means to `tsc`. jiti then rewrites the imports.
 */
export class Compiler {
  readonly tsconfigs = new Tsconfigs();
  private readonly jiti = createJiti(import.meta.url, { fsCache: false });
  private readonly lines = new Map<string, number[]>();

  constructor(
    /** Lets the next build skip the files that have not changed. */
    private readonly cacheFolder: string | undefined,
    /** Whether the worker provides a module, so that no `paths` may replace it. */
    private readonly isProvided: (name: string) => boolean,
  ) {}

  /** Throws a `SyntaxError` that names the file and its line. */
  transform(request: TransformOptions): TransformResult {
    const { filename: file = '', source } = request;
    if (!request.ts) return { code: this.jiti.transform(request) };

    const config = this.tsconfigs.of(file);
    const options = emitOptionsOf(config, source);
    const mapped = config ? withMappedImports(file, source, config, this.isProvided) : source;
    const ready = { ...request, source: mapped };
    const { code, lines } = this.cached([ready, options], () => this.compile(file, ready, options));
    this.lines.set(file, lines);
    return { code };
  }

  /** Has the stacks of this process's errors name the lines of the sources. */
  mapStacks(): void {
    Error.prepareStackTrace = (error, frames) =>
      [Error.prototype.toString.call(error), ...frames.map((frame) => this.describe(frame))].join(
        '\n    at ',
      );
  }

  private describe(frame: NodeJS.CallSite): string {
    const line = this.lines.get(frame.getFileName() ?? '')?.[(frame.getLineNumber() ?? 0) - 1];
    // oxlint-disable-next-line typescript/no-base-to-string -- V8 gives it the text of a stack's line
    const text = String(frame);
    return line ? text.replace(/:\d+:\d+(?=\)?$)/, `:${line}:1`) : text;
  }

  private compile(file: string, request: TransformOptions, options: CompilerOptions): Compiled {
    const output = ts.transpileModule(request.source, {
      fileName: file,
      compilerOptions: options,
      reportDiagnostics: true,
    });
    // One that has no file is about the options.
    const fault = output.diagnostics?.find((each) => each.file);
    if (fault?.file) {
      const { line } = fault.file.getLineAndCharacterOfPosition(fault.start ?? 0);
      throw syntaxError(ts.flattenDiagnosticMessageText(fault.messageText, ' '), file, line + 1);
    }

    const lines = sourceLinesOf(output);
    const code = this.jiti.transform({ ...request, source: output.outputText, ts: false });
    if (!code.startsWith(JITI_ERROR)) return { code, lines };
    const { message, line } = JSON.parse(code.slice(JITI_ERROR.length));
    throw syntaxError(message, file, lines[line - 1] ?? 1);
  }

  private cached(inputs: unknown, compile: () => Compiled): Compiled {
    if (!this.cacheFolder) return compile();
    const path = join(this.cacheFolder, hash('sha256', JSON.stringify(inputs)));
    if (existsSync(path)) return JSON.parse(readFileSync(path, 'utf8'));
    const compiled = compile();
    // A process that is killed here must leave no half of a file for the next build.
    writeFileSync(`${path}.${process.pid}`, JSON.stringify(compiled));
    renameSync(`${path}.${process.pid}`, path);
    return compiled;
  }
}

function syntaxError(message: string, file: string, line: number): SyntaxError {
  return new SyntaxError(`${message}\n${file}:${line}`);
}

/** jiti keeps the lines of what it is given, and not the columns. 0 is a line of no source. */
function sourceLinesOf({ outputText, sourceMapText = '' }: TranspileOutput): number[] {
  const map = new SourceMap(JSON.parse(sourceMapText));
  return outputText.split('\n').map((text, line) => {
    const entry = map.findEntry(line, Math.max(0, text.search(/\S/)));
    return 'originalLine' in entry ? entry.originalLine + 1 : 0;
  });
}
