import { checkDefinition, NODE_TYPES } from '@penstock/graph';
import { parseYaml } from '@penstock/json/yaml';
import { z } from 'zod';
import { code, codeBlock, link, oneOf, page, table } from './markdown';
import { readNotes, requireSameNames } from './notes';

const noteSchema = z.strictObject({
  about: z.string(),
  /** One item of a list of nodes, in YAML. */
  example: z.string(),
  fields: z.record(z.string(), z.string()).default({}),
  /** The branches in words, for a node whose config decides them. */
  branches: z.string().optional(),
});

type Note = z.output<typeof noteSchema>;

const INTRODUCTION = `A node is one step of a [graph](definitions.md). Its \`type\` says what it does, and its \`config\` holds the fields that this page lists.
Every node can also have [\`onError\`](definitions.md#when-a-step-fails), [\`retry\`](../runs/durable.md#retries) and [\`undo\`](../runs/undo.md).

Many fields take a [path](data.md#paths) such as \`order.total\`, a [template](data.md#templates) such as \`Order {{order.id}}\`, or a [condition](conditions.md).
A node that has to wait, or that changes something in Penstock at once, works only in a durable run and not in a [gate](definitions.md#gates).`;

export function nodesPage(): string {
  const notes = readNotes('nodes.yaml', z.record(z.string(), noteSchema));
  requireSameNames('the node types', [...NODE_TYPES.keys()], Object.keys(notes));
  const overview = [...NODE_TYPES.values()].map(({ type, summary, durableOnly }) => [
    link(code(type), `#${type}`),
    summary,
    durableOnly ? 'No' : 'Yes',
  ]);
  const sections = [...NODE_TYPES.values()].flatMap((node) => {
    const note = noteSchema.parse(notes[node.type]);
    checkExample(node.type, note);
    const branches = Array.isArray(node.branches) ? node.branches.map(code).join(', ') : '';
    return [
      `## ${node.type}`,
      note.about.trim(),
      codeBlock('yaml', note.example.trim()),
      fieldsTable(node.type, node.config, note),
      `Branches: ${note.branches ?? (branches || 'none')}.`,
    ];
  });
  return page('the node types and apps/reference/src/notes/nodes.yaml', [
    '# Nodes',
    INTRODUCTION,
    table(['Type', 'What it does', 'Works in a gate'], overview),
    ...sections,
  ]);
}

function checkExample(type: string, { example }: Note): void {
  const parsed = parseYaml(example);
  const faults =
    'fault' in parsed
      ? [parsed.fault]
      : checkDefinition({ steps: parsed.value }).violations.map(({ message }) => message);
  if (faults.length > 0) throw new Error(`The example of "${type}" is faulty: ${faults.join(' ')}`);
}

function fieldsTable(type: string, config: z.ZodType, { fields }: Note): string {
  const { properties = {}, required = [] } = z.toJSONSchema(config, { unrepresentable: 'any' });
  requireSameNames(`the fields of "${type}"`, Object.keys(properties), Object.keys(fields));
  const rows = Object.entries(fields).map(([name, meaning]) => [
    code(name),
    required.includes(name) ? 'Yes' : 'No',
    [meaning, choicesOf(properties[name])].filter(Boolean).join(' '),
  ]);
  return rows.length > 0 ? table(['Field', 'Required', 'Meaning'], rows) : '';
}

function choicesOf(schema: z.core.JSONSchema._JSONSchema | undefined): string {
  const choices = typeof schema === 'object' ? schema.enum : undefined;
  return choices ? oneOf(choices) : '';
}
