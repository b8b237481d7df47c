import { changeInMessage, failedPrecondition, printDefinition, type Widget } from '@penstock/api';
import { ENGINE_WIDGETS } from '@penstock/graph';
import type { Json } from '@penstock/json';
import { applyPatch } from 'diff';
import { z } from 'zod';

const reviewInput = z.object({ sections: z.array(z.object({ diff: z.string().optional() })) });

/** What a review showed: its message in a chat or a mail, and its page. */
interface Review {
  message: string;
  page: Pick<Widget, 'file' | 'html' | 'inputJson'> | undefined;
}

/**
 * Refuses a definition unless it is what the review's diff makes of the graph. A worker writes the
 * review and sends the definition, so neither is taken on trust.
 */
export function requireShown(review: Review, current: Json, proposed: Json): void {
  const diff = diffIn(review);
  if (diff && patched(printDefinition(current), diff) === printDefinition(proposed)) return;
  throw failedPrecondition('This is not the change that the approver was shown.');
}

/** Gives nothing unless the page and the message show the same one diff. */
function diffIn({ message, page }: Review): string | undefined {
  if (page?.file !== ENGINE_WIDGETS.review || page.html) return undefined;
  // Release 0.1.0 kept no page once a request had closed.
  if (!page.inputJson) return message.split('\n\n').findLast((text) => text.startsWith('--- '));
  const sections = reviewInput.safeParse(JSON.parse(page.inputJson)).data?.sections ?? [];
  const [diff, another] = sections.flatMap((section) => section.diff ?? []);
  const isInMessage = diff && `\n\n${message}\n\n`.includes(`\n\n${changeInMessage(diff)}\n\n`);
  return isInMessage && another === undefined ? diff : undefined;
}

/** Gives false for a diff that does not fit the text, or cannot be read. */
function patched(text: string, diff: string): string | false {
  try {
    return applyPatch(text, diff);
  } catch {
    return false;
  }
}
