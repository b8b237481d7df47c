export * from './code-run';
export { define, type Definition, type Kind } from './define';
export { millisecondsOf } from './duration';
export { invocationBytes, invocationOfAwakeable, isInvocationId } from './ids';
export { inputJudge, inputJudgeName, type InputQuestion } from './input-judge';
export { knownGood } from './known-good';
export { differenceIn, JOURNAL_MISMATCH, MOVED_REQUEST, withoutNames } from './mismatch';
export { providePromiseWithResolvers } from './polyfill';
export * from './relay';
