/** A worker's endpoint, which has no such setting, uses this too. */
export const DEFAULT_CONNECTION_AGE_MS = 120_000;
