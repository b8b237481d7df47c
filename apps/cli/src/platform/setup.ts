import { ensureInstalled, NATS, POSTGRES } from '@penstock/local-stack';
import type { Output } from '../output/output';
import { explained } from './explained';

export const setup = explained(async (output: Output) => {
  for (const program of [POSTGRES, NATS]) ensureInstalled(program, (line) => output.lines([line]));
});
