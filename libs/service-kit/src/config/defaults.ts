/** A worker's endpoint, which has no such setting, uses this too. */
export const DEFAULT_CONNECTION_AGE_MS = 120_000;

/** Penstock's own processes send this, and always pass traces on in the W3C's headers. */
export const PEER_HEADER = 'penstock-peer';
