import type { AnyDesc, DescFile } from '@bufbuild/protobuf';
import { getComments } from '@bufbuild/protoplugin';
import { prose } from '../markdown';

type Commented = Exclude<AnyDesc, DescFile>;

export function commentOf(desc: Commented): string {
  const { leading = '', trailing = '' } = getComments(desc);
  const comment = prose(`${leading}\n${trailing}`);
  return desc.deprecated ? `**Deprecated.** ${comment}` : comment;
}

/** The first sentence of its comment. */
export function summaryOf(desc: Commented): string {
  return commentOf(desc).split(/(?<=\.)\s+(?=[A-Z`])/)[0] ?? '';
}
