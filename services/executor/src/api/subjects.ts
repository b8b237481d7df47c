import { fields, notFound, statusEntryMessage, SubjectService, timestampOf } from '@penstock/api';
import { printJson } from '@penstock/json';
import { checked, memberService, type Database, type MemberCall } from '@penstock/service-kit';
import { z } from 'zod';
import type { Erasures } from '../features/erasure/erasures';
import { readHistory, readSubject } from '../features/subjects/store';
import { answer, type RestRoute } from '../shared/rest/route';
import { subjectShape } from './shapes';

function getSubject(database: Database, { caller }: MemberCall, type: string, id: string) {
  return database.snapshot(async (sql) => {
    const subject = await readSubject(sql, caller.organizationId, type, id);
    if (!subject) throw notFound('subject', `${type}:${id}`);
    return { subject, history: await readHistory(sql, caller.organizationId, type, id) };
  });
}

const subjectRule = z.object({ type: fields.line(200).min(1), id: fields.line(200).min(1) });

export function subjectHandlers(database: Database, erasures: Erasures) {
  return memberService(SubjectService, {
    eraseSubject: (request, call) => erasures.erase(call, checked(subjectRule, request), request),

    async getSubject({ type, id }, call) {
      const { subject, history } = await getSubject(database, call, type, id);
      const statusHistory = history.map(({ entry, runId, at }) => ({
        entry: statusEntryMessage(entry),
        identifierJson: entry.identifier === undefined ? '' : printJson(entry.identifier),
        runId: runId ?? '',
        at: timestampOf(at),
      }));
      return { subject, statusHistory };
    },
  });
}

export function subjectRoute(database: Database): RestRoute {
  return {
    method: 'GET',
    path: '/api/subjects/:type/:id',
    permission: 'run:read',
    ownRuns: true,
    operationId: 'getSubject',
    summary: 'Read a subject with its keys and its status history, oldest first.',
    answers: { 200: ['The subject.', subjectShape] },
    async handle({ call, params: { type = '', id = '' } }) {
      const { subject, history } = await getSubject(database, call, type, id);
      const statusHistory = history.map(({ entry, runId, at }) => ({ ...entry, runId, at }));
      return answer({ ...subject, statusHistory });
    },
  };
}
