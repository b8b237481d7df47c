/**
 * For testing pipelines: a mock context, which needs nothing running, and a real stack.
 *
 * @module
 */

export { mockContext, type MockContext } from './mock-context';
export type { MockOptions, MockRecord } from './mock-options';
export { startTestStack, TestStack, type TestRun, type TestStackOptions } from './test-stack';
