export type {
  AgentPlatform,
  AgentSteps,
  GitHubRepo,
  GitRemote,
  NewPullRequest,
  Slot,
  StepSpec,
} from './hosting';
export { agentPipeline, describedPipeline } from './pipelines';
export { pushHeldChange } from './repos/publishing';
export { toolOfFile } from './tools/files';
export type { Tool } from './tools/tool';
