import { invalidField } from '@penstock/api';
import type { Place } from '@penstock/service-kit';

export function cursorAt({ stream, position, offset }: Place): string {
  return Buffer.from(`at:${position}${offset > 0 ? `+${offset}` : ''}/${stream}`).toString(
    'base64url',
  );
}

export function placeOf(cursor: string): Place | undefined {
  if (cursor === '') return undefined;
  const text = Buffer.from(cursor, 'base64url').toString();
  const [, position, offset = 0, stream = ''] =
    /^at:(\d{1,15})(?:\+(\d{1,9}))?(?:\/(.*))?$/s.exec(text) ?? [];
  if (!position) throw invalidField('cursor', 'This is not a cursor that a watch gave out.');
  return { stream, position: Number(position), offset: Number(offset) };
}
