import type { Pipeline } from '@penstock/api';
import { Pill } from '../ui/bits';
import { spelledOut } from '../ui/words';
import { winnerOver } from './triggers';

export function PipelineState({ pipeline, all }: { pipeline: Pipeline; all: Pipeline[] }) {
  const { enabled, code } = pipeline;
  if (code && code.state !== 'served') {
    return (
      <Pill tone="bad">{code.state === 'broken' ? 'Does not load' : spelledOut(code.state)}</Pill>
    );
  }
  if (!enabled) return <Pill tone="quiet">Disabled</Pill>;
  if (pipeline.held) return <Pill tone="warn">Held</Pill>;
  const winner = code ? undefined : winnerOver(pipeline, all);
  return winner ? (
    <Pill tone="warn">{winner.key} runs instead</Pill>
  ) : (
    <Pill tone="good">Enabled</Pill>
  );
}
