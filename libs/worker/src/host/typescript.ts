import { createRequire } from 'node:module';
import type TypeScript from 'typescript';

const require = createRequire(import.meta.url);

/** An `import` would have Node scan its 9 MB for exports first, which takes longer than the load. */
export const ts: typeof TypeScript = require('typescript');
