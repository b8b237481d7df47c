/**
 * For testing pipelines: a mock context, which needs nothing running, and a real stack.
 *
 * @module
 */

export { mockContext, type MockContext } from './mock-context';
export type { MockAnswer, MockOptions, MockRecord } from './mock-options';
export { startTestStack, type TestStackOptions } from './start-stack';
export type { TestRun, TestStack } from './test-stack';
