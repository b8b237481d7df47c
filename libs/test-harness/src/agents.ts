import assert from 'node:assert/strict';
import { afterAll, afterEach, beforeAll } from 'vitest';
import { FakeModels } from './fakes/models/server';
import type { Files } from './features';

/** Fakes of the providers. No test may send them what the real ones refuse. */
export function useModels(): FakeModels {
  const models = new FakeModels();
  beforeAll(() => models.start());
  afterEach(() => assert.deepEqual(models.violations.splice(0), []));
  afterAll(() => models.close());
  return models;
}

/** A `.tool.ts` that takes any object. `run` is code, and `more` adds members. */
export function toolFile(name: string, run: string, more = ''): Files {
  return {
    [`tools/${name}.tool.ts`]: `import { defineTool, runtime } from 'penstock/sdk';
import { z } from 'zod';
export default defineTool({ description: 'For a test.', input: z.looseObject({}), run: ${run}, ${more} });`,
  };
}
