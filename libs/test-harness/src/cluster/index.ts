export { Cluster } from './cluster';
export { credentials, tlsSecret } from './secrets';
export { ofKind, podsOf, render, renderWith } from './manifests';
export { allows, OUTSIDE } from './policies';
export { pythonClient } from './python';
export { COMPOSE, KUBECTL, PROMTOOL, runTool } from './tools';
export { faultsIn } from './validation';
export { WORKSPACE } from './workspace';
export { deploy, deployWorker } from './deploy';
