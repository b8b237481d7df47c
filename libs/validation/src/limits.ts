export interface Limits {
  /** A request, a run's data or an HTTP reply, as printed JSON. */
  maxPayloadBytes: number;
  maxDepth: number;
  /** In one definition, including the nodes of its nested graphs. */
  maxNodes: number;
  maxSteps: number;
  /** All that the steps of one run record. */
  maxRecordBytes: number;
}

const MIB = 1024 * 1024;

export const DEFAULT_LIMITS: Limits = {
  maxPayloadBytes: 4 * MIB,
  maxDepth: 128,
  maxNodes: 1000,
  maxSteps: 1000,
  maxRecordBytes: 64 * MIB,
};

export function formatBytes(bytes: number): string {
  return bytes % MIB === 0 ? `${bytes / MIB} MiB` : `${bytes} bytes`;
}
