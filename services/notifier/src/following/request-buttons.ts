import {
  choicesOf,
  opensWidget,
  proposedData,
  specOf,
  type Request,
  type RequestSpec,
} from '@penstock/api';
import { pressData } from '../chat/presses';
import type { Button } from '../providers/provider';
import { shortened } from '../text/spans';

const BUTTONS_IN_A_ROW = 3;
/** Slack takes no longer label. */
const LONGEST_LABEL = 75;
/** A phone cuts a longer label short. */
const READABLE_LABEL = 40;
/** With ten actions, this keeps a card within the 50 blocks that Slack allows. */
const MOST_PROPOSALS = 4;

/** A card shows a vote's data whole up to this length. No button agrees to data that it has cut. */
export const LONGEST_DATA = 1000;

/** Options that a button cannot show whole are listed by number, so that none passes for another. */
export function listedOptions({ options }: RequestSpec): string[] {
  const isLong = options.some(({ length }) => length > READABLE_LABEL);
  return isLong ? options.map((option, index) => `${index + 1}. ${option}`) : [];
}

/** A chat card's rows of buttons. `pageUrl` opens the request's widget, if it has one. */
export function buttonsOf(request: Request, pageUrl: string): Button[][] {
  const spec = specOf(request);
  const listed = listedOptions(spec);
  const buttons = choicesOf(spec).flatMap(({ id, label, style }, button): Button[] => {
    if (opensWidget(spec, id)) return [];
    return variantsOf(request, id).map(({ suffix, agreesWith }) => ({
      kind: 'answer',
      text: shortened((listed[button] ?? label) + suffix, LONGEST_LABEL),
      data: pressData({ id: request.id, button, agreesWith }),
      style,
    }));
  });
  const width = buttons.every(({ text }) => text.length <= 14) ? BUTTONS_IN_A_ROW : 1;
  const rows = Array.from({ length: Math.ceil(buttons.length / width) }, (_, row) =>
    buttons.slice(row * width, (row + 1) * width),
  );
  return spec.widget ? [[{ kind: 'url', text: spec.widget.label, url: pageUrl }], ...rows] : rows;
}

/**
 * Once someone has chosen an action with data, its button agrees to that data. The button names the
 * vote, so a press on a card that has not been edited yet agrees to nothing that it did not show.
 */
function variantsOf(request: Request, action: string): { suffix: string; agreesWith?: number }[] {
  const proposed = proposedData(request).filter(({ actionId }) => actionId === action);
  if (proposed.length === 0) return [{ suffix: '' }];
  return proposed
    .filter(({ dataJson = '' }) => dataJson.length <= LONGEST_DATA)
    .slice(0, MOST_PROPOSALS)
    .map((vote) => ({
      suffix: proposed.length > 1 ? `, like ${vote.name}` : '',
      agreesWith: request.votes.indexOf(vote),
    }));
}
