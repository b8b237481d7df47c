import { reportRunSummary, restate, runAgent } from 'penstock/sdk';

interface Failure {
  runId: string;
  run: { deadLetter: string | null; rerunOf: string | null };
}

export default restate.service({
  name: 'recover',
  handlers: {
    run: async (ctx: restate.Context, { runId, run }: Failure) => {
      // Any other failure has a caller, who deals with it.
      if (run.deadLetter !== 'OPEN') return;
      // A replay that fails comes here too, and must not be replayed for ever.
      const isReplay = run.rerunOf !== null;
      const { result } = await runAgent(ctx, {
        agent: { role: 'medic' },
        prompt: `The run ${runId} has failed.${isReplay ? ' It was a replay, so tell people.' : ''}`,
        auth: isReplay ? { capabilities: ['run_get', 'notification_send'] } : undefined,
      });
      reportRunSummary(result);
    },
  },
});
