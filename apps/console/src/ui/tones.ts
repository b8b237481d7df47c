import { DENY } from '@penstock/graph';

export type Tone = 'good' | 'bad' | 'warn' | 'busy' | 'human' | 'quiet' | 'accent';

const TONES: Record<string, Tone> = {
  SUCCEEDED: 'good',
  SENT: 'good',
  ANSWERED: 'good',
  FAILED: 'bad',
  REJECTED: 'warn',
  RETRYING: 'warn',
  PAUSED: 'warn',
  UNROUTED: 'warn',
  RUNNING: 'busy',
  WAITING: 'human',
  PENDING: 'human',
};

export const toneOf = (status: string): Tone => TONES[status] ?? 'quiet';

/** A denial is never green, although the step that asked has done its job. */
export function toneOfStep({ status, branch }: { status: string; branch: string | null }): Tone {
  return branch === DENY ? 'bad' : toneOf(status);
}
