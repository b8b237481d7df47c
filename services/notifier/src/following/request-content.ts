import {
  commentLine,
  deadlineOf,
  formFields,
  memberActor,
  plainRefs,
  proposedData,
  requestDocument,
  SAME_DATA_RULE,
  specOf,
  standingOf,
  typedText,
  voteData,
  voteLine,
  type FormField,
  type Recipient,
  type Request,
  type Vote,
} from '@penstock/api';
import { APPROVE, withDefaults } from '@penstock/graph';
import { parseJson, printJson } from '@penstock/json';
import type { ChannelKind } from '../channels/store';
import type { Content } from '../providers/provider';
import { bold, code, lines, shortened, type Span } from '../text/spans';
import { buttonsOf, listedOptions, LONGEST_DATA } from './request-buttons';

export type Occasion = 'asked' | 'reminded' | 'closed';

interface Place {
  kind: ChannelKind;
  occasion: Occasion;
  /** Set if only this member reads it. */
  reader: Recipient | undefined;
  /** The key of the first delivery to this place. */
  first: string;
  /** Shows the request to whoever signs in. */
  consoleUrl: string;
}

const LONGEST_LINE = 300;

export function requestContent(request: Request, place: Place): Content {
  const { kind, occasion, reader, first, consoleUrl } = place;
  const { title, message, capabilities, widget, about } = specOf(request);
  const isOpen = request.status === 'PENDING';
  const isChat = kind === 'telegram' || kind === 'slack';
  const heading = occasion === 'reminded' ? `Reminder: ${title}` : title;
  const until = isOpen && deadlineOf(request);
  const privateLink = privateLinkOf(request, place);
  const form = privateLink ? { text: 'the link below.' } : { text: consoleUrl, href: consoleUrl };

  const spans = lines(
    bold(heading),
    message || null,
    capabilities.length > 0 && ['It asks for ', code(capabilities.join(', '))],
    '',
    [bold(standingOf(request)), until ? `, until ${until}` : ''],
    ...request.votes.flatMap((vote) => voteLines(request, vote)),
    request.answer?.text ? shortened(request.answer.text, 1000) : null,
    grantLine(request),
    ...request.comments
      .slice(-3)
      .map((each) => shortened(commentLine(request, each), LONGEST_LINE)),
    ...(isOpen && isChat ? [...howToReply(request, kind), howToGiveData(request, form)] : []),
    ...(isOpen && kind === 'email' ? ['', howToAnswer(request, privateLink, place)] : []),
    ...(isOpen && kind === 'telegram-account'
      ? howToAnswerByLink(request, privateLink, place)
      : []),
  );
  return {
    spans,
    ...(isOpen && isChat && { buttons: buttonsOf(request, reader?.widgetLink ?? consoleUrl) }),
    ...((about.length > 0 || widget?.deliver) && { about: plainRefs(about) }),
    ...(widget && reader?.member && { reader: memberActor(reader.member.email) }),
    ...(isOpen && privateLink && { privateLink }),
    ...(kind === 'email' && { subject: occasion === 'closed' ? `Re: ${title}` : heading }),
    ...(kind === 'email' && occasion !== 'asked' && { follows: first }),
    ...(kind === 'webhook' && {
      event: {
        type: `request.${occasion}`,
        data: parseJson(printJson({ ...requestDocument(request), url: consoleUrl })),
      },
    }),
  };
}

/** A link could be forwarded, so a chat with buttons gets one only for a form to fill in. */
function privateLinkOf(request: Request, { kind, reader }: Place): string | undefined {
  const { schemaJson, widget } = specOf(request);
  if (kind === 'email') return reader?.mailLink;
  if (kind === 'telegram-account') return widget ? reader?.widgetLink : reader?.chatLink;
  return !widget && schemaJson ? reader?.chatLink : undefined;
}

/** A Telegram user account can show no buttons, and Penstock does not read the replies to it. */
function howToAnswerByLink(request: Request, link: string | undefined, { consoleUrl }: Place) {
  return [
    ...specOf(request).options.map((option) => `• ${option}`),
    '',
    link
      ? 'The link below answers as you, so do not pass this message on.'
      : ['A member can answer at ', { text: consoleUrl, href: consoleUrl }],
  ];
}

/** An approval can give less than was asked for, even nothing. */
function grantLine({ spec, answer }: Request) {
  if (spec?.kind !== 'grant' || answer?.actionId !== APPROVE) return null;
  const given = answer.approvedCapabilities.join(', ');
  return given ? ['It gives ', code(given)] : 'It gives none of these.';
}

function howToAnswer({ id, spec }: Request, link: string | undefined, { consoleUrl }: Place) {
  if (link) return 'The link below answers as you, so do not pass this mail on.';
  if (spec?.widget) return ['A member can open it at ', { text: consoleUrl, href: consoleUrl }];
  return ['A member can answer with ', code(`penstock request answer ${id}`)];
}

function howToReply(request: Request, channel: ChannelKind) {
  const spec = specOf(request);
  const { kind, schemaJson } = spec;
  const reply = channel === 'slack' ? 'Reply in this thread' : 'Reply to this message';
  if (kind === 'question') return [...listedOptions(spec), `${reply} to answer in your own words.`];
  if (kind !== 'input') return [];
  const fields = formFields(schemaJson);
  if (fields.length === 0) return [`${reply} with a JSON object.`];
  return [`${reply} with a line for each:`, ...fields.slice(0, 30).map(fieldLine)];
}

/** Says what data an approval's buttons give, and where its form is. */
function howToGiveData(request: Request, form: Span) {
  const { kind, schemaJson, widget } = specOf(request);
  if (kind !== 'approval' || widget) return null;
  if (proposedData(request).length > 0) {
    return [`${SAME_DATA_RULE} A button agrees to the data above. For other data, open `, form];
  }
  if (!schemaJson) return null;
  const defaults = printJson(withDefaults(parseJson(schemaJson), {}));
  const given =
    defaults === '{}' ? ['no data'] : ['only ', code(shortened(defaults, LONGEST_DATA))];
  return ['A button gives ', ...given, '. To fill in the form, open ', form];
}

function fieldLine({ name, type, choices, description, isRequired, fallback }: FormField) {
  const plain = { string: 'text', number: 'a number', boolean: 'yes or no', json: 'JSON' }[type];
  const usual = fallback === undefined ? '' : typedText(fallback);
  const ifLeftOut = usual ? `${usual} by default` : !isRequired && 'optional';
  const notes = [choices?.map(typedText).join(' or ') ?? plain, ifLeftOut, description];
  return [code(`${shortened(name, 100)}:`), ` ${shortened(notes.filter(Boolean).join(', '), 200)}`];
}

/** A vote, with the data that a later voter must give in order to count with it. */
function voteLines(request: Request, vote: Vote) {
  const line = shortened(voteLine(request, vote), LONGEST_LINE);
  const data = voteData(request, vote);
  if (!data) return [line];
  const isWhole = data.length <= LONGEST_DATA;
  return [line, code(isWhole ? data : shortened(data, LONGEST_LINE))];
}
