import { dirname } from 'node:path';
import type { CompilerOptions } from 'typescript';
import { ts } from './typescript';

/** What a `tsconfig.json` says, with all that it extends. */
export interface Tsconfig {
  options: CompilerOptions;
  files: string[];
}

/** The `tsconfig.json` files above the code of one build, each read once. */
export class Tsconfigs {
  private readonly known = new Map<string, Tsconfig>();

  get files(): string[] {
    return [...this.known.values()].flatMap(({ files }) => files);
  }

  /** The nearest one above a file. */
  of(file: string): Tsconfig | undefined {
    const path = ts.findConfigFile(dirname(file), (each) => ts.sys.fileExists(each));
    if (!path) return undefined;
    const config = this.known.get(path) ?? readTsconfig(path);
    this.known.set(path, config);
    return config;
  }
}

/**
 * What cannot be read is passed over, as `tsc` does when it emits. An image for production often
 * lacks the file that a `tsconfig.json` extends.
 */
function readTsconfig(path: string): Tsconfig {
  const source = ts.readJsonConfigFile(path, (each) => ts.sys.readFile(each));
  const host = { ...ts.sys, readDirectory: () => [] };
  const { options } = ts.parseJsonSourceFileConfigFileContent(
    source,
    host,
    dirname(path),
    {},
    path,
  );
  return { options, files: [path, ...(source.extendedSourceFiles ?? [])] };
}

/** The options that decide what a file means when it runs. Any other is for checks, or for output. */
export function emitOptionsOf(config: Tsconfig | undefined, source: string): CompilerOptions {
  const options = config?.options ?? defaultsFor(source);
  const { target = ts.ScriptTarget.ESNext, jsx = ts.JsxEmit.Preserve } = options;
  return {
    target: ts.ScriptTarget.ES2022,
    module: ts.ModuleKind.Preserve,
    sourceMap: true,
    useDefineForClassFields: options.useDefineForClassFields ?? target >= ts.ScriptTarget.ES2022,
    experimentalDecorators: options.experimentalDecorators,
    emitDecoratorMetadata: options.emitDecoratorMetadata,
    strictNullChecks: options.strictNullChecks ?? options.strict,
    verbatimModuleSyntax: options.verbatimModuleSyntax,
    jsx: jsx === ts.JsxEmit.Preserve ? ts.JsxEmit.ReactJSX : jsx,
    jsxFactory: options.jsxFactory,
    jsxFragmentFactory: options.jsxFragmentFactory,
    jsxImportSource: options.jsxImportSource,
  };
}

/** Most libraries have legacy decorators. A standard one is typed with a `…DecoratorContext`. */
function defaultsFor(source: string): CompilerOptions {
  const isLegacy = !source.includes('DecoratorContext');
  return { experimentalDecorators: isLegacy, emitDecoratorMetadata: isLegacy };
}

/** Replaces each import that `paths` or `baseUrl` maps to a source file by that file's path. */
export function withMappedImports(
  file: string,
  source: string,
  { options }: Tsconfig,
  isProvided: (name: string) => boolean,
): string {
  if (!options.paths && !Reflect.get(options, 'baseUrl')) return source;
  const imports = ts.preProcessFile(source, true, true).importedFiles;
  return imports.reduceRight((text, { fileName: name, pos: quote }) => {
    if (name.startsWith('.') || isProvided(name)) return text;
    const found = ts.resolveModuleName(name, file, options, ts.sys).resolvedModule;
    if (!found || found.isExternalLibraryImport || found.extension.startsWith('.d.')) return text;
    const end = quote + name.length + '""'.length;
    return text.slice(0, quote) + JSON.stringify(found.resolvedFileName) + text.slice(end);
  }, source);
}
