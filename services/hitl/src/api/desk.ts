import { create } from '@bufbuild/protobuf';
import { DeskService, REQUEST_EVENTS, RequestSpecSchema, specOf } from '@penstock/api';
import { rpcService, type Database, type ResolvePeople } from '@penstock/service-kit';
import type { Answering } from '../answers/answering';
import type { Links } from '../pages/links';
import { actorOf, isAssigned, isRequester, mayAnswer } from '../requests/assignees';
import type { Book } from '../requests/book';
import { closeForRun } from '../requests/ended-runs';
import type { Opening } from '../requests/opening';
import { getRequest, openRequestsAmong, requestWithKey } from '../requests/store';
import { readPage } from '../requests/widget-parts';
import { hasWatch } from '../requests/widget-submits';
import type { Widgets } from '../widgets/widgets';

interface DeskApiDependencies {
  database: Database;
  book: Book;
  opening: Opening;
  answering: Answering;
  links: Links;
  widgets: Widgets;
  resolvePeople: ResolvePeople;
}

/** The internal API, which the executor and the notifier call. */
export function deskHandlers(deps: DeskApiDependencies) {
  const { database, book, opening, answering, links, widgets, resolvePeople } = deps;
  return rpcService(DeskService, {
    async openOnBehalf({ spec = create(RequestSpecSchema), ...draft }, { trace }) {
      const { id, expiresAt } = await opening.open({ ...draft, spec, trace });
      return { id, expiresAt };
    },

    async closeForRun(ended) {
      await book.write((entry) => closeForRun(entry, ended));
      return {};
    },

    async amendRequest({ message, cancellation, ...named }) {
      await book.write(async (entry) => {
        const stored = await getRequest(entry.sql, named, 'for update');
        if (message) {
          const spec = { ...specOf(stored.request), message };
          await entry.revise(stored, REQUEST_EVENTS.updated, { spec });
        }
        if (cancellation && !stored.request.closedAt) {
          await entry.close(stored, 'CANCELLED', { reason: `cancelled: ${cancellation}` });
        }
      });
      return {};
    },

    async eraseRequests({ organizationId, runIds }) {
      const gone = await database.query(
        `with gone as (delete from requests where organization_id = $1 and run_id = any($2) returning 1)
         table gone`,
        [organizationId, runIds],
      );
      return { removed: gone.length };
    },

    async describeRequest({ organizationId, id, key, statusAddress, withPage }, { trace }) {
      if (key) {
        const found = await database.use((sql) => requestWithKey(sql, organizationId, key));
        return { request: found?.request };
      }
      const stored = await database.use((sql) => getRequest(sql, { organizationId, id }));
      const { request, inside } = stored;
      if (withPage) return { request, page: await database.use((sql) => readPage(sql, request)) };
      const { people } = await resolvePeople(organizationId, trace);
      const spec = specOf(request);
      // A page cannot be used in a chat, so a member's private one gets their link.
      const chats = spec.widget
        ? spec.surfaces.map(({ chatId, channel }) => chatId || channel)
        : [];
      const addresses = [statusAddress, ...spec.surfaces.map(({ to }) => to), ...chats];
      const recipients = people.flatMap((person) => {
        const { member } = person;
        if (!member || !mayAnswer(request, person) || isRequester(spec, actorOf(person))) return [];
        const isAssignee = isAssigned(request, person);
        const own = [member.email, member.telegramUserId, member.slackUserId].filter(Boolean);
        if (!isAssignee && !own.some((each) => addresses.includes(each))) return [];
        return {
          member,
          isWrittenTo: isAssignee && !inside.surfacesOnly,
          mailLink: links.linkFor(stored, member.id, 'email'),
          chatLink: links.linkFor(stored, member.id, 'link'),
          widgetLink: spec.widget && links.widgetLinkFor(stored, member.id),
        };
      });
      return { request, recipients };
    },

    async summarizeRequests({ organizationIds }) {
      const open = await database.use((sql) => openRequestsAmong(sql, organizationIds));
      const entries = open.map(({ request }) => {
        const { title, assignees } = specOf(request);
        return [request.id, { title, assignees, runId: request.runId }] as const;
      });
      return { summaries: Object.fromEntries(entries) };
    },

    async answerOnBehalf({ email, ...attempt }, { trace }) {
      return { request: await answering.answer({ ...attempt, by: { email }, trace }) };
    },

    async changeOnBehalf({ organizationId, change, key }) {
      return { wasOpen: await widgets.change(organizationId, change, key) };
    },

    followSubmits: async (step) => ({ batch: await widgets.follow(step) }),

    findWatch: async (step) => ({ found: await database.use((sql) => hasWatch(sql, step)) }),
  });
}
