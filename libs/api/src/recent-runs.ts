// The types of `penstock/sdk` include this file, so it imports nothing.

/** How a graph or a scenario has been doing. Journals hold this shape. */
export interface RecentRuns {
  /** These cover its latest 200 runs that have succeeded or failed. */
  figures: {
    runs: number;
    /** By `succeeded`, or else the error class. */
    outcomes: Record<string, number>;
    p50Ms: number | null;
    p95Ms: number | null;
    /** When the first of them began. */
    since: string | null;
  };
  /** Its business measures, such as `paid`, for each of its latest versions that has any. */
  measures?: { version: number; name: string; count: number; sum: number; mean: number }[];
  /** The latest 20 of those that failed, newest first. */
  failures: {
    runId: string;
    at: string | null;
    errorClass: string | null;
    reasons: string[];
    step: string | null;
  }[];
}
