import { join } from 'node:path';
import ts from 'typescript';
import { ROOT } from '../paths';
import type { Manifest } from './manifests';

const FILE = join(ROOT, 'manifests.ts');

const OPTIONS: ts.CompilerOptions = {
  strict: true,
  skipLibCheck: true,
  types: [],
  lib: ['lib.es5.d.ts'],
  moduleResolution: ts.ModuleResolutionKind.Bundler,
};

/**
 * Checks each manifest against the type of its kind in Kubernetes's API. The compiler refuses a key
 * that the type lacks, which validators built on the same schemas let pass.
 */
export function faultsIn(manifests: Manifest[]): string[] {
  const lines = manifests.map((manifest) => {
    const { apiVersion = '', kind } = manifest;
    const module = apiVersion === 'v1' ? 'core/v1' : apiVersion.replace('.k8s.io', '');
    return `(${JSON.stringify(manifest)}) satisfies import('kubernetes-types/${module}').${kind};`;
  });
  const host = ts.createCompilerHost(OPTIONS);
  host.readFile = (path) => (path === FILE ? lines.join('\n') : ts.sys.readFile(path));

  return ts.getPreEmitDiagnostics(ts.createProgram([FILE], OPTIONS, host)).map((fault) => {
    const { line = -1 } = fault.file?.getLineAndCharacterOfPosition(fault.start ?? 0) ?? {};
    const { kind, metadata } = manifests[line] ?? {};
    return `${kind} ${metadata?.name}: ${ts.flattenDiagnosticMessageText(fault.messageText, ' ')}`;
  });
}
