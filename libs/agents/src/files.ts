// What it takes to read a features folder, without what it takes to run its agents.
export type { Entry, Library, ScenarioPart } from './library';
export {
  agentSettings,
  contextSettings,
  roleSettings,
  scenarioAgentSettings,
  skillSettings,
} from './settings';
export { agentNodesIn, unknownNames } from './planning/names';
export { matches, reaches } from './tools/grants';
export { RESERVED_TOOL_NAMES } from './tools/names';
export { ENTITY_MARK, knownContexts } from './contexts/texts';
