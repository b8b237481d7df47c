import { z } from 'zod';
import { judgeFor } from './judge';
import { sendable } from './sendable';

const schemaOf = (shape) =>
  z.toJSONSchema(z.object(shape), { io: 'input', unrepresentable: 'any' });

describe('the schema that is sent', () => {
  test.each([
    [
      z.string().min(2).max(9).describe('A code.'),
      'A code. At least 2 characters. At most 9 characters.',
    ],
    [z.number().gt(0).lte(1).multipleOf(0.25), 'More than 0. At most 1. A multiple of 0.25.'],
    [z.int().min(1), 'At least 1.'],
    [z.string().regex(/^T-\d+$/), 'Must match the pattern ^T-\\d+$.'],
    [z.email(), 'In the format email.'],
    [
      z.array(z.string()).min(2).max(3).meta({ uniqueItems: true }),
      'At least 2 items. At most 3 items. No two items may be the same.',
    ],
  ])('says a constraint in words, after the description (%#)', (member, words) => {
    const { schema, isEnforceable } = sendable(schemaOf({ member }));
    const { type: _type, items: _items, description, ...rest } = schema.properties.member;
    expect({ rest, isEnforceable }).toEqual({ rest: {}, isEnforceable: true });
    expect(description.split(/(?<=\.) /).toSorted()).toEqual(words.split(/(?<=\.) /).toSorted());
    expect(description.startsWith(member.description ?? '')).toBe(true);
  });

  test('keeps members that are named like keywords, and reaches into lists, unions and references', () => {
    const shared = z.object({ pattern: z.string().max(3) }).meta({ id: 'shared' });
    const { schema } = sendable(schemaOf({ minimum: z.array(shared), format: shared.nullable() }));
    const sent = {
      type: 'object',
      properties: { pattern: { type: 'string', description: 'At most 3 characters.' } },
      required: ['pattern'],
      additionalProperties: false,
    };
    expect(schema.properties).toEqual({
      minimum: { type: 'array', items: sent },
      format: { anyOf: [sent, { type: 'null' }] },
    });
  });

  const tree = z.object({
    get children() {
      return z.array(tree);
    },
  });
  test.each([
    ['a record', z.record(z.string(), z.number()), false, true],
    ['anything', z.unknown(), false, true],
    ['a tree', tree, false, true],
    ['an optional member', z.string().optional(), true, false],
    [
      'a union',
      z.discriminatedUnion('a', [z.object({ a: z.literal(1) }), z.object({ a: z.literal(2) })]),
      true,
      true,
    ],
  ])('knows what providers can hold a model to: %s', (_, member, isEnforceable, isStrict) => {
    expect(sendable(schemaOf({ member }))).toMatchObject({ isEnforceable, isStrict });
  });
});

describe('an answer', () => {
  const judge = judgeFor(schemaOf({ note: z.string() }));
  const note = 'Run ```json\n{"a": 1}\n``` and `b`';

  test.each([
    ['as it is', JSON.stringify({ note })],
    ['in a fence', `\`\`\`json\n${JSON.stringify({ note })}\n\`\`\``],
    ['after a sentence', `Here it is:\n${JSON.stringify({ note })}`],
    [
      'in a fence among other braces',
      `For {note}:\n\`\`\`json\n${JSON.stringify({ note })}\n\`\`\`\nNot {a}.`,
    ],
    ['after thinking', `<think>Perhaps {"note": "no"}</think>\n${JSON.stringify({ note })}`],
  ])('keeps the backticks inside its strings, %s', (_, text) => {
    expect(judge(text)).toEqual({ output: { note } });
  });

  test.each(['', 'No idea.', '{"note": "a"} or {"note": "b"}', '{"note": "cut'])(
    '%j is missing',
    (text) => {
      expect(judge(text)).toEqual({
        mistakes: [expect.stringContaining('output: This is missing')],
      });
    },
  );

  test('is judged by the whole schema, and each mistake has its path', () => {
    const shape = {
      lines: z.array(z.object({ price: z.number().multipleOf(0.01).max(50) })),
      site: z.url(),
      from: z.email(),
      at: z.iso.datetime({ local: true }),
    };
    const good = {
      lines: [{ price: 19.99 }],
      site: 'https://example.com',
      from: 'a@example.com',
      at: '2027-03-01T12:00:00',
    };
    expect(judgeFor(schemaOf(shape))(JSON.stringify(good))).toEqual({ output: good });
    const bad = { lines: [{ price: 1 }, { price: 51 }], site: 'nowhere', from: 'nobody' };
    const { mistakes } = judgeFor(schemaOf(shape))(JSON.stringify(bad));
    expect(mistakes.map((each) => each.split(':')[0]).toSorted()).toEqual([
      'output.at',
      'output.from',
      'output.lines[1].price',
      'output.site',
    ]);
  });

  test('is not told to give null for a wrong value that may be null', () => {
    const shape = {
      age: z.int().min(0).nullable(),
      tags: z.array(z.string()).nullable(),
      no: z.null(),
    };
    expect(judgeFor(schemaOf(shape))('{"age": -1, "tags": [1], "no": 1}').mistakes).toEqual([
      'output.age: This must be at least 0.',
      'output.tags[0]: This must be text.',
      'output.no: This must be null.',
    ]);
  });

  test('loses no digit of a long id', () => {
    expect(judge('{"note": 9007199254740993123}')).toEqual({
      output: { note: '9007199254740993123' },
    });
  });
});
