import { graphFileInput, isGate, testViolations } from '@penstock/api';
import { checkDefinition, type CheckResult } from '@penstock/graph';
import { isJsonObject, type Json } from '@penstock/json';
import { findViolations, type Violation } from '@penstock/validation';
import type { z } from 'zod';
import { readAttachments } from './attachments';
import { MalformedError, readDocument } from './files';

export interface GraphFile extends CheckResult {
  definition: Json;
  /** Unset if the file holds a bare definition, or these are faulty. */
  pipeline: z.output<typeof graphFileInput> | undefined;
}

/**
 * Reads and checks `{ key, trigger, definition, ... }`, or a bare definition. A file with no
 * `gate` leaves a saved pipeline's as it is, so that check is the server's unless this is `offline`.
 */
export async function readGraphFile(path: string, { offline = false } = {}): Promise<GraphFile> {
  const refused = (violations: Violation[]) => ({
    definition: null,
    pipeline: undefined,
    violations,
    warnings: [],
  });
  let written: Json;
  try {
    written = await readDocument(path);
  } catch (error) {
    if (!(error instanceof MalformedError)) throw error;
    return refused([{ path: '', message: error.message }]);
  }
  const { content: document, violations } = await readAttachments(path, written);
  if (violations.length > 0) return refused(violations);
  if (!isJsonObject(document) || 'nodes' in document || 'steps' in document) {
    return { definition: document, pipeline: undefined, ...checkDefinition(document) };
  }

  const { definition } = document;
  const pipeline = graphFileInput.safeParse(document).data;
  const gate = pipeline && offline && isGate(pipeline);
  const graph = definition === undefined ? undefined : checkDefinition(definition, { gate });
  return {
    definition: definition ?? null,
    pipeline,
    violations: [
      ...findViolations(graphFileInput, document),
      ...(graph?.violations ?? []),
      ...testViolations(document.tests ?? []),
    ],
    warnings: graph?.warnings ?? [],
  };
}
