import { join } from 'node:path';
import type { ProblemDocument } from '@penstock/api';
import { paint, plain } from './text';

/** In the form that an editor or a terminal makes a link of. */
export function problemLine(
  { file, line, message, warning }: ProblemDocument,
  folder = '',
): string {
  const place = plain(join(folder, file) + (line ? `:${line}` : ''));
  return `${place}  ${warning ? paint('yellow', 'warning') : paint('red', 'error')}  ${plain(message)}`;
}
