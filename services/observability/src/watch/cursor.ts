import { invalidField } from '@penstock/api';

export function cursorAt(position: number): string {
  return Buffer.from(`at:${position}`).toString('base64url');
}

export function positionOf(cursor: string): number | undefined {
  if (cursor === '') return undefined;
  const position = /^at:(\d{1,15})$/.exec(Buffer.from(cursor, 'base64url').toString())?.[1];
  if (!position) throw invalidField('cursor', 'This is not a cursor that a watch gave out.');
  return Number(position);
}
