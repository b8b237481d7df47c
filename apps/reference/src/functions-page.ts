import { evaluateFormula, FUNCTION_NAMES } from '@penstock/graph';
import { printJson } from '@penstock/json';
import { z } from 'zod';
import { code, page, table } from './markdown';
import { readNotes, requireSameNames } from './notes';

const groupSchema = z.strictObject({
  title: z.string(),
  functions: z.array(z.strictObject({ usage: z.string(), gives: z.string(), example: z.string() })),
  remarks: z.string().optional(),
});

const INTRODUCTION = `These are the functions that a [formula](formulas.md) can call. Each result on this page was computed by Penstock from the example beside it.

A function can also be written after its first argument, so \`email.endsWith('.br')\` means the same as \`endsWith(email, '.br')\`. A question mark marks an argument that you can leave out.`;

export function functionsPage(): string {
  const groups = readNotes('functions.yaml', z.array(groupSchema));
  const described = groups.flatMap(({ functions }) =>
    functions.map(({ usage }) => /(\w+)\(/.exec(usage)?.[1] ?? usage),
  );
  requireSameNames('the functions', FUNCTION_NAMES, described);

  const sections = groups.flatMap(({ title, functions, remarks = '' }) => {
    const rows = functions.map(({ usage, gives, example }) => [
      code(usage),
      gives,
      code(example),
      code(printJson(evaluateFormula(example))),
    ]);
    return [`## ${title}`, table(['Function', 'Gives', 'Example', 'Result'], rows), remarks.trim()];
  });
  return page('apps/reference/src/notes/functions.yaml', [
    '# Formula functions',
    INTRODUCTION,
    ...sections,
  ]);
}
