import { closedObject } from '@penstock/validation';
import { defineNode } from './node-type';

export const startNode = defineNode({
  type: 'start',
  summary: 'Marks where a run begins.',
  config: closedObject({}),
  pure: true,
  branches: ['success'],
  compile: () => () => ({}),
});
