import { closedObject, nameSchema, numberAsText } from '@penstock/validation';
import { z } from 'zod';

/** One mailbox. A list or a display name could reach more people than it shows. */
export const addressSchema = z
  .string()
  .trim()
  .toLowerCase()
  .max(254)
  .regex(
    /^[^\s\p{Cc}\p{Cs}@,;:<>()"\\]+@[\p{L}\p{N}.-]+$/u,
    'This must be one mail address, such as ops@example.com.',
  );

export const chatIdSchema = z.preprocess(
  numberAsText,
  z.string().regex(/^(?:-?\d{1,20}|@\w{1,64})$/, "This must be a chat's id, or a channel's @name."),
);

export const surfaceSchema = z.discriminatedUnion(
  'kind',
  [
    closedObject({
      kind: z.literal('telegram'),
      chatId: chatIdSchema,
      botId: z.preprocess(numberAsText, nameSchema(100)).optional(),
    }),
    closedObject({ kind: z.literal('slack'), channel: nameSchema(100) }),
    closedObject({ kind: z.literal('email'), to: addressSchema }),
    closedObject({ kind: z.literal('webhook'), endpoint: nameSchema(2000) }),
  ],
  { error: 'A surface has the kind "telegram", "slack", "email" or "webhook".' },
);

/** Where a message goes. */
export type SurfaceDocument = z.output<typeof surfaceSchema>;
