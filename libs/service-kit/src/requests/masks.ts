import type { FieldMask } from '@bufbuild/protobuf/wkt';
import { invalid } from '@penstock/api';
import { unknownName } from '@penstock/validation';

/**
 * The fields that an update covers: those in its mask, all for `*`, and with no mask those that
 * are set. `isSet` names each updatable field, as the proto spells it.
 */
export function maskedFields<Field extends string>(
  mask: FieldMask | undefined,
  isSet: Record<Field, boolean>,
): (field: Field) => boolean {
  const paths = mask?.paths ?? [];
  if (paths.length === 0) return (field) => isSet[field];
  if (paths.includes('*')) return () => true;

  const valid = Object.keys(isSet);
  const violations = paths
    .filter((path) => !valid.includes(path))
    .map((path) => ({ path: 'updateMask', message: unknownName('field', path, valid) }));
  if (violations.length > 0) throw invalid(violations);
  return (field) => paths.includes(field);
}
