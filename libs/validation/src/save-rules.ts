import type { z } from 'zod';
import type { Location } from './violations';

// A save rule refuses something that can run, but is surely a mistake. Loading passes over these
// rules, so that a graph which was stored before a rule existed still runs.

/** Reports a broken save rule to Zod. */
export function refuseSave(context: z.RefinementCtx, message: string, at: Location = []): void {
  context.addIssue({ code: 'custom', message, path: [...at], params: { isSaveRule: true } });
}

/** A refinement that refuses the save if `faultIn` has something to say about the value. */
export function saveRule<Value>(faultIn: (value: Value) => string | undefined) {
  return (value: Value, context: z.RefinementCtx): void => {
    const message = faultIn(value);
    if (message) refuseSave(context, message);
  };
}

/** The schema with which a stored config is loaded. */
export function withoutSaveRules<Config>(schema: z.ZodType<Config>): z.ZodType<Config> {
  return schema.superRefine(
    (_, context) => {
      context.issues = context.issues.filter(
        (issue) => !(issue.code === 'custom' && issue.params?.isSaveRule),
      );
    },
    { when: () => true },
  );
}
