import type { ErrorObject } from 'ajv/dist/2020.js';

/**
 * Ajv says what each alternative of a union lacks, and then that none fits. This keeps the errors
 * of the one that was meant or, if none was, a single error that lists the choices.
 */
export function withoutUnions(errors: ErrorObject[]): ErrorObject[] {
  let kept: ErrorObject[] = [];
  for (const error of errors) {
    const { keyword, schema, schemaPath, instancePath, params } = error;
    if ((keyword !== 'anyOf' && keyword !== 'oneOf') || !Array.isArray(schema)) {
      kept.push(error);
      continue;
    }
    const here = kept.filter((each) => isWithin(each.instancePath, instancePath));
    const alternatives = schema.map((alternative, index) => {
      const place = alternative?.$ref ?? `${schemaPath}/${index}`;
      return here.filter((each) => isWithin(each.schemaPath, place));
    });
    const own = new Set(alternatives.flat());
    kept = kept.filter((each) => !own.has(each));
    kept.push(...(params.passingSchemas ? [error] : closestOf(error, alternatives)));
  }
  return kept;
}

function closestOf(union: ErrorObject, alternatives: ErrorObject[][]): ErrorObject[] {
  const { instancePath: at, schemaPath } = union;
  const isOfWhole = ({ keyword, instancePath }: ErrorObject) =>
    instancePath === at && ['type', 'const', 'enum'].includes(keyword);
  const isOfTag = ({ keyword, instancePath }: ErrorObject) =>
    keyword === 'const' && /^\/[^/]*$/.test(instancePath.slice(at.length));

  const [meant] = alternatives
    .filter((errors) => !errors.some((each) => isOfWhole(each) || isOfTag(each)))
    .toSorted((one, other) => one.length - other.length);
  // Errors under a `$ref` cannot always be told apart, and a union that fails must leave one.
  if (meant) return meant.length > 0 ? meant : [union];

  const tags = alternatives.flat().filter(isOfTag);
  const instancePath = tags[0]?.instancePath ?? at;
  const choices = alternatives.flatMap((errors) => {
    const misfits = errors.filter(tags.length > 0 ? isOfTag : isOfWhole);
    // A wrong value says more than the wrong type that comes before it.
    const { params } = misfits.findLast((each) => each.instancePath === instancePath) ?? {};
    if (!params) return [];
    const values: unknown[] = params.allowedValues ?? [params.allowedValue];
    return params.type ?? values.map((value) => JSON.stringify(value));
  });
  const params = { type: [...new Set(choices)] };
  return [{ keyword: 'type', instancePath, schemaPath, params }];
}

function isWithin(path: string, parent: string): boolean {
  return path === parent || path.startsWith(`${parent}/`);
}
