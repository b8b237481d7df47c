// What the providers' documentation says that their APIs refuse.

type Part = Record<string, unknown>;

const isPart = (value: unknown): value is Part => typeof value === 'object' && value !== null;

const UNSUPPORTED = [
  'minimum',
  'maximum',
  'exclusiveMinimum',
  'exclusiveMaximum',
  'multipleOf',
  'minLength',
  'maxLength',
  'minItems',
  'maxItems',
  'uniqueItems',
  'pattern',
  'format',
  'oneOf',
  'not',
  'propertyNames',
  '$ref',
];

/** Why a schema for structured output is refused. `isStrict` is OpenAI's strict mode. */
export function faultInSchema(schema: unknown, isStrict: boolean): string | undefined {
  if (!isPart(schema)) return undefined;
  const keyword = UNSUPPORTED.find((each) => each in schema);
  if (keyword) return `'${keyword}' is not supported`;
  if (!['type', 'anyOf', 'enum', 'const'].some((each) => each in schema)) {
    return 'a type is missing';
  }

  const { type, properties, required, additionalProperties, items, anyOf } = schema;
  const members = isPart(properties) ? properties : {};
  if (type === 'object' && additionalProperties !== false) {
    return "'additionalProperties' must be false";
  }
  const optional = Object.keys(members).find((name) => ![required].flat().includes(name));
  if (isStrict && optional) return `'required' must include '${optional}'`;
  return [...Object.values(members), items, anyOf]
    .flat()
    .map((part) => faultInSchema(part, isStrict))
    .find(Boolean);
}

/** A message as either API has it, whichever its wire format. */
export interface Said {
  role: 'user' | 'assistant' | 'tool';
  text: string;
  /** The ids of the calls that it makes, or of the one that it answers. */
  callIds: string[];
}

export function faultInConversation(messages: Said[], tools: string[]): string | undefined {
  if (messages[0]?.role !== 'user') return "the first message must be the user's";
  if (!tools.every((name) => /^[\w-]{1,64}$/.test(name))) return "a tool's name is invalid";
  if (new Set(tools).size < tools.length) return 'tool names must be unique';
  let unanswered: string[] = [];
  for (const { role, text, callIds } of messages) {
    if (role === 'tool') {
      if (!callIds.every((id) => unanswered.includes(id))) return 'a result has no call before it';
      unanswered = unanswered.filter((id) => !callIds.includes(id));
      continue;
    }
    if (unanswered.length > 0) break;
    if (text.trim() === '' && callIds.length === 0) return 'a message must have content';
    unanswered = callIds;
  }
  return unanswered.length > 0 ? 'each tool call must be followed by its result' : undefined;
}
