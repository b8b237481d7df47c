import type { Command } from 'commander';
import { clientOf, findServer } from '../server';

export function addMcpCommand(program: Command): void {
  program.command('mcp').action(async () => {
    const server = findServer(false);
    const { serveBuiltIns } = await import('@penstock/agents/tools/built-in/mcp-server');
    await serveBuiltIns((service) => clientOf(service, server), program.version() ?? '');
  });
}
