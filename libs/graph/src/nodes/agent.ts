import type { JsonObject } from '@penstock/json';
import { closedObject } from '@penstock/validation';
import { agentShape, turnShape } from '../agents/options';
import { compileSaveAs } from '../paths/write';
import { targetSchema, templateSchema } from '../schemas/fields';
import { compileMembers, valueTemplateSchema } from '../schemas/value-templates';
import { fill, parseTemplate } from '../templates/template';
import { actionLogs, asJsonObject, defineNode } from './node-type';

export const agentNode = defineNode({
  type: 'agent',
  summary: 'Gives a prompt to an agent, and waits for its answer.',
  config: closedObject({
    ...turnShape,
    agent: closedObject({ ...agentShape, name: templateSchema.min(1).optional() }).optional(),
    prompt: templateSchema.min(1),
    reach: valueTemplateSchema.optional(),
    entity: templateSchema.min(1).optional(),
    saveAs: targetSchema.optional(),
  }),
  pure: false,
  durableOnly: true,
  branches: ['success'],
  compile({ agent: { name, ...agent } = {}, prompt, reach, entity, saveAs, ...fixed }) {
    const fillContexts = compileMembers({ reach, entity });
    const nameTemplate = name === undefined ? undefined : parseTemplate(name);
    const promptTemplate = parseTemplate(prompt);
    const save = compileSaveAs(saveAs);
    const settings = asJsonObject(fixed);
    const agentSettings = asJsonObject(agent);

    return async (scope, { effects }) => {
      const options: JsonObject = {
        ...settings,
        ...fillContexts(scope),
        agent: { ...agentSettings, ...(nameTemplate && { name: fill(nameTemplate, scope) }) },
        prompt: fill(promptTemplate, scope),
      };
      const turn = await effects.act({ kind: 'agent', options });
      if (!turn) return { output: options, logs: actionLogs(turn) };
      const answer = fixed.outputSchema ? turn.structuredOutput : turn.result;
      return { output: turn, scope: save?.(scope, answer ?? null) };
    };
  },
});
