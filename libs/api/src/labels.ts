import { closedObject, namedMembers, numberAsText } from '@penstock/validation';
import { z } from 'zod';
import { fields } from './fields';
import type { Subject } from './gen/penstock/common/v1/run_pb';

const MOST_SUBJECT_KEYS = 32;

const name = fields.line(200).min(1);

export const identifier = z.preprocess(numberAsText, name);

/** A key that is null is one that the subject does not have yet. */
const keysSchema = namedMembers(identifier.nullable(), name)
  .refine(
    (keys) => Object.keys(keys).length <= MOST_SUBJECT_KEYS,
    `A subject has at most ${MOST_SUBJECT_KEYS} keys.`,
  )
  .nullish()
  .transform((keys) => {
    const known = Object.entries(keys ?? {}).flatMap(([key, value]) =>
      value ? [[key, value] as const] : [],
    );
    return Object.fromEntries(known);
  });

/** What a caller may say of a run or an event, for history to be searched by. */
export const labels = {
  subject: closedObject({ type: name, id: identifier, keys: keysSchema }).nullish(),
  correlationId: z.preprocess(numberAsText, fields.line(200)).nullish(),
};

/** A message's subject as `labels` takes it. */
export function plainSubject(subject: Subject | undefined) {
  return subject && { type: subject.type, id: subject.id, keys: subject.keys };
}
