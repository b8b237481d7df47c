import { Code } from '@connectrpc/connect';
import {
  ApiError,
  commentLine,
  deadlineOf,
  formFields,
  specOf,
  standingOf,
  voteData,
  voteLine,
  type Person,
  type Request,
  type RequestSpec,
  type Vote,
} from '@penstock/api';
import { parseJson, printJson } from '@penstock/json';
import type { HttpAnswer, HttpRoute, SignedCall } from '@penstock/service-kit';
import type { Answering } from '../answers/answering';
import { pathOf } from '../answers/typed-data';
import { actorOf } from '../requests/assignees';
import { formFor } from './form';
import { html, page, type Html } from './html';
import { PAGE_PATH, widgetPath, type Links } from './links';
import { replyIn } from './reply';

interface PagesRoutesDependencies {
  links: Links;
  answering: Answering;
}

/** What became of a form that was sent. */
interface Result {
  sent: URLSearchParams;
  refusal?: ApiError;
}

const REFUSALS = new Map([
  [Code.InvalidArgument, 400],
  [Code.PermissionDenied, 403],
  [Code.FailedPrecondition, 409],
  [Code.ResourceExhausted, 413],
  [Code.Unavailable, 503],
]);

const NOTICES = {
  invalid: { status: 404, title: 'This link is not valid', text: 'Check that you have all of it.' },
  expired: {
    status: 410,
    title: 'This link has expired',
    text: 'It lasted for as long as its request did.',
  },
  withdrawn: {
    status: 403,
    title: 'This link has been withdrawn',
    text: 'The request is no longer for you.',
  },
};

/** The page behind a link. Mail filters open links, so only a POST decides anything. */
export function pageRoutes({ links, answering }: PagesRoutesDependencies): HttpRoute[] {
  async function serve(call: SignedCall, isAnswer: boolean): Promise<HttpAnswer> {
    const { params, trace } = call;
    const body = await call.readBytes();
    const { token = '' } = params;
    const visit = await links.visitOf(token);
    if (!visit) return notice(NOTICES.invalid);
    const { organizationId, request } = visit.stored;
    call.countFor(organizationId);
    const admission = await links.admit(visit, trace);
    if ('refusal' in admission) {
      const { text, ...rest } = NOTICES[admission.refusal];
      const isDecided = admission.refusal === 'expired' && request.answer;
      return notice({ ...rest, text: isDecided ? `${text} ${standingOf(request)}.` : text });
    }
    const { person, attempt } = admission;
    if (!isAnswer) return requestPage(request, person, token);

    const sent = new URLSearchParams(body.toString());
    try {
      const answered = await answering.answer({ ...attempt, ...replyIn(request, sent) });
      return requestPage(answered, person, token, { sent });
    } catch (error) {
      if (!(error instanceof ApiError && REFUSALS.has(error.code))) throw error;
      return requestPage(request, person, token, { sent, refusal: error });
    }
  }

  const path = `${PAGE_PATH}:token`;
  return [
    { method: 'GET', path, handleSigned: (call) => serve(call, false) },
    { method: 'POST', path, handleSigned: (call) => serve(call, true) },
  ];
}

/** What is wrong with a field is shown beside it. */
function faultOf({ message, violations }: ApiError, { schemaJson }: RequestSpec): string {
  const names = formFields(schemaJson).map(pathOf);
  const isBeside = violations.length > 0 && violations.every(({ path }) => names.includes(path));
  return isBeside ? 'Check the fields that are marked.' : message;
}

function notice({ status, title, text }: (typeof NOTICES)['invalid']): HttpAnswer {
  return { status, html: page(title, html`<p>${text}</p>`) };
}

function voteItem(request: Request, vote: Vote): Html {
  const dataJson = voteData(request, vote);
  const data = dataJson && html`<pre>${printJson(parseJson(dataJson), 2)}</pre>`;
  return html`<li>${voteLine(request, vote)}${data}</li>`;
}

function requestPage(request: Request, person: Person, token: string, result?: Result): HttpAnswer {
  const spec = specOf(request);
  const { sent, refusal } = result ?? {};
  const { email = '', capabilities = [] } = person.member ?? {};
  const isOpen = request.status === 'PENDING';
  const canAnswer = isOpen && !request.votes.some(({ by }) => by === actorOf(person));
  const holdings = { permissions: person.permissions, capabilities };
  const until = isOpen && deadlineOf(request);
  const opener =
    spec.widget &&
    html`<p><a class="open" href="${widgetPath(token)}">${spec.widget.label}</a></p>`;
  const form =
    spec.kind !== 'widget' &&
    formFor(request, holdings, { sent, violations: refusal?.violations ?? [] });

  const body = html`
    ${refusal && html`<p class="notice fault" role="alert">${faultOf(refusal, spec)}</p>`}
    ${result && !refusal && html`<p class="notice" role="status">Your answer is recorded.</p>`}
    <p class="message">${spec.message}</p>
    <p><strong>${standingOf(request)}</strong></p>
    <ul>
      ${request.votes.map((vote) => voteItem(request, vote))}
      ${request.comments.map((each) => html`<li>${commentLine(request, each)}</li>`)}
    </ul>
    ${canAnswer && [opener, form]}
    <p class="quiet">This link is for ${email} alone.${until && ` It is open until ${until}.`}</p>
  `;
  return { status: (refusal && REFUSALS.get(refusal.code)) ?? 200, html: page(spec.title, body) };
}
