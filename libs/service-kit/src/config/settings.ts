import type { Limits } from '@penstock/validation';
import { z } from 'zod';
import { readConfig, setting, type Environment } from './config';

/** Deeper data would overflow the stack of the code that walks it. */
const DEEPEST_LIMIT = 256;

/** What every service reads, whichever it is. */
export function readSettings(env: Environment) {
  const config = readConfig(env, {
    // Without one, Node listens on every address, of IPv6 too where the computer has that.
    PENSTOCK_HOST: z.string().optional(),
    PENSTOCK_PORT: setting.integer(0, 65_535),
    PENSTOCK_MAX_CONNECTION_AGE: setting.duration(),
    PENSTOCK_SERVICE_KEY: setting.credential(),
    PENSTOCK_LOG_LEVEL: setting.logLevel(),
    PENSTOCK_RATE_LIMIT: setting.integer(),
    PENSTOCK_MAX_PAYLOAD_BYTES: setting.bytes(),
    PENSTOCK_MAX_DEPTH: setting.integer(16, DEEPEST_LIMIT),
    PENSTOCK_MAX_NODES: setting.integer(),
    PENSTOCK_MAX_STEPS: setting.integer(1, 50_000),
    PENSTOCK_MAX_RECORD_BYTES: setting.bytes(),
  });
  const limits: Limits = {
    maxPayloadBytes: config.PENSTOCK_MAX_PAYLOAD_BYTES,
    maxDepth: config.PENSTOCK_MAX_DEPTH,
    maxNodes: config.PENSTOCK_MAX_NODES,
    maxSteps: config.PENSTOCK_MAX_STEPS,
    maxRecordBytes: config.PENSTOCK_MAX_RECORD_BYTES,
  };
  return {
    host: config.PENSTOCK_HOST,
    port: config.PENSTOCK_PORT,
    maxConnectionAgeMs: config.PENSTOCK_MAX_CONNECTION_AGE,
    serviceKey: config.PENSTOCK_SERVICE_KEY,
    logLevel: config.PENSTOCK_LOG_LEVEL,
    requestsPerSecond: config.PENSTOCK_RATE_LIMIT,
    limits,
  };
}

export type Settings = ReturnType<typeof readSettings>;
