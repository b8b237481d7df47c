import { pipelineDocument, type Pipeline } from '@penstock/api';
import type { Output } from './output';
import { paint, plain } from './text';

export function warningLine(warning: string): string {
  return `${paint('yellow', 'warning')} ${plain(warning)}`;
}

export function printSaved(
  output: Output,
  saved: { pipeline?: Pipeline; warnings: string[] },
): void {
  const document = { ...pipelineDocument(saved.pipeline), warnings: saved.warnings };
  const { key, version, trigger } = document;
  output.result(document, () => [
    plain(`${key} is at version ${version}, ${stateOf(document)}${trigger && ` on ${trigger}`}.`),
    ...saved.warnings.map(warningLine),
  ]);
}

export function stateOf({ enabled, held }: { enabled: boolean; held: boolean }): string {
  if (!enabled) return 'disabled';
  return held ? 'held' : 'enabled';
}
