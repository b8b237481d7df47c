import type { Command } from 'commander';
import { clientOf, findServer } from '../server';
import { FEATURES } from './features';

export function addMcpCommand(program: Command): void {
  program
    .command('mcp')
    .option(...FEATURES)
    .action(async ({ features }: { features: string }) => {
      const server = findServer(false);
      const { serveBuiltIns } = await import('@penstock/agents/tools/built-in/mcp-server');
      await serveBuiltIns(
        {
          client: (service) => clientOf(service, server),
          draftPlan: async (order) => (await import('../features/plan')).draftIn(features, order),
        },
        program.version() ?? '',
      );
    });
}
