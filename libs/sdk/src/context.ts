/** Names a run. It is the same on every replay. */
export interface RunRef {
  runKind: 'pipeline';
  /** The id that `penstock run get` takes. */
  runId: string;
  /** The SHA-256, in hex, of the scenario file followed by its primary, as the run began. */
  definitionHash: string;
}

/** Where a message goes. */
export type Surface =
  | { kind: 'telegram'; chatId: string | number; botId?: string }
  | { kind: 'slack'; channel: string }
  | { kind: 'email'; to: string }
  | { kind: 'webhook'; endpoint: string };

/** What a pipeline file may export as `pipelineConfig`. */
export interface PipelineConfig {
  /** Where those who look after the pipeline are told of its runs. */
  opsSurface?: Surface | null;
}

declare module '@restatedev/restate-sdk' {
  interface Context {
    /** The run that this invocation is. */
    readonly runRef: RunRef;
    /** It is a dry run, which is to change nothing outside. */
    readonly loopLaunched: boolean;
  }
}
