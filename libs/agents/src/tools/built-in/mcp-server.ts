import { ConnectError } from '@connectrpc/connect';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { checkedArguments } from '../arguments';
import { BUILT_INS } from './catalog';
import { reachWith, type Outside } from './of-keys';

/** Serves the built-in tools on standard input and output. The clients' key decides what works. */
export async function serveBuiltIns(outside: Outside, version: string): Promise<void> {
  const server = new McpServer({ name: 'penstock', version });
  for (const tool of BUILT_INS) {
    const { name, description, permission, input: inputSchema, effect } = tool;
    const settings = {
      description: `${description} It needs the permission ${permission}.`,
      inputSchema,
      annotations: { readOnlyHint: effect === 'reads', destructiveHint: effect === 'destroys' },
    };
    server.registerTool(name, settings, async (input) => {
      try {
        checkedArguments(input);
        const result = { ...(await tool.run(input, reachWith(outside))) };
        return {
          content: [{ type: 'text', text: JSON.stringify(result) }],
          structuredContent: result,
        };
      } catch (error) {
        return {
          content: [{ type: 'text', text: ConnectError.from(error).rawMessage }],
          isError: true,
        };
      }
    });
  }
  await server.connect(new StdioServerTransport());
}
