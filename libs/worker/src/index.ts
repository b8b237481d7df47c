export { examine } from './doctor';
export type { Check, RunVerdict } from './supervisor/check';
export { Worker, type WorkerOptions } from './supervisor/worker';
export { readForPlanning } from './planning';
