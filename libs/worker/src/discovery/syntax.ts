import type { ParserOptions } from '@babel/parser';

/** For reading a source without running it. Babel recovers from a legacy decorator, and goes on. */
export const PARSER_OPTIONS: ParserOptions = {
  sourceType: 'module',
  errorRecovery: true,
  plugins: ['typescript', 'decorators', 'decoratorAutoAccessors', 'explicitResourceManagement'],
};
