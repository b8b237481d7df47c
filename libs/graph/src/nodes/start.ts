import { closedObject } from '../definition/schema-parts';
import { defineNode, onlySuccess } from './node-type';

export const startNode = defineNode({
  type: 'start',
  summary: 'Marks where a run begins.',
  config: closedObject({}),
  pure: true,
  branches: onlySuccess,
  compile: () => () => ({}),
});
