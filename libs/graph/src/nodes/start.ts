import { closedObject } from '../definition/schema-parts';
import { defineNode } from './node-type';

export const startNode = defineNode({
  type: 'start',
  summary: 'Marks where a run begins.',
  config: closedObject({}),
  pure: true,
  branches: ['success'],
  compile: () => () => ({}),
});
