import { failure } from '@penstock/sdk/delegation';
import { ambient } from '@penstock/sdk/host';
import { unknownName } from '@penstock/validation';
import { optional, valueOf, type Library } from '../library';
import type { ToolOffer } from '../models/call';
import type { Grant } from '../settings';
import { builtInsOfRuns } from './built-in/of-runs';
import { grantFor, isWithin, matches, reaches } from './grants';
import { AGENT_RUN } from './hand-off';
import type { McpServers } from './mcp-servers';
import type { Tool } from './tool';
import { VOICE_TOOLS } from './voice';

/** Every tool that a build has, and which of them a scenario may use. */
export class Toolbox {
  private readonly local: Tool[];
  /** By organization. A server may keep state for a session, so organizations share none. */
  private readonly servers = new Map<string | undefined, Promise<McpServers>>();

  constructor(
    private readonly library: Library,
    ofFiles: Tool[],
  ) {
    this.local = [...builtInsOfRuns, ...VOICE_TOOLS, AGENT_RUN, ...ofFiles];
  }

  /** What a model is told that it can call. */
  async offers(scenario: string | null, capabilities: string[] | undefined): Promise<ToolOffer[]> {
    const grants = this.grantsOf(scenario);
    const tools = await this.named(grants.map(({ name }) => name));
    return tools
      .filter((tool) => isWithin(capabilities, tool))
      .map(({ name, description, inputSchema }) => ({ name, description, inputSchema }));
  }

  /** Throws a failure unless the scenario may use the tool. */
  async granted(scenario: string | null, capabilities: string[] | undefined, name: string) {
    const grant = grantFor(this.grantsOf(scenario), name);
    if (!grant) {
      const who = scenario ? `The scenario "${scenario}"` : 'A graph that is not a plan';
      throw failure('not_granted', `${who} has no grant for the tool "${name}"`);
    }
    const tool = (await this.named([name])).find((each) => each.name === name);
    if (!tool) {
      const known = this.local.filter((each) => matches(grant.name, each.name));
      const names = known.map((each) => each.name);
      throw failure('unknown_tool', unknownName('tool', name, names));
    }
    if (isWithin(capabilities, tool)) return { tool, grant };
    throw failure('not_granted', `The turn's auth leaves out the tool "${name}"`);
  }

  private grantsOf(scenario: string | null): Grant[] {
    return optional(this.library.scenarios, scenario)?.tools ?? [];
  }

  private ownServers(): Promise<McpServers> {
    const { mcpServers, folder } = this.library;
    const organizationId = ambient.getStore()?.host.organizationId;
    // Most workers have none, and its SDK is large.
    const servers =
      this.servers.get(organizationId) ??
      import('./mcp-servers').then(({ McpServers }) => new McpServers(mcpServers ?? {}, folder));
    this.servers.set(organizationId, servers);
    return servers;
  }

  private async named(patterns: string[]): Promise<Tool[]> {
    const { mcpServers, toolFiles } = this.library;
    const isNamed = ({ name }: { name: string }) => patterns.some((each) => matches(each, name));
    const servers = Object.keys(mcpServers ?? {}).filter((server) =>
      patterns.some((pattern) => reaches(pattern, server)),
    );
    const remote = await Promise.all(
      servers.map(async (server) => (await this.ownServers()).toolsOf(server)),
    );
    const found = [...this.local, ...remote.flat()].filter(isNamed);

    // A file that does not load cannot say what its tool is called.
    const isMissing = patterns.some((each) => !found.some(({ name }) => matches(each, name)));
    for (const file of toolFiles) if (isMissing || isNamed(file)) valueOf(file);
    return found.filter((tool) => tool === found.find(({ name }) => name === tool.name));
  }
}
