import type { Json, JsonObject } from '@penstock/json';
import {
  Bot,
  Box,
  Braces,
  Cable,
  CircleX,
  Clock,
  Columns3,
  Gauge,
  GitBranch,
  Globe,
  Hourglass,
  KeyRound,
  ListChecks,
  MessageSquare,
  PackageCheck,
  Play,
  Radio,
  Repeat,
  Ruler,
  ShieldCheck,
  Sparkles,
  Split,
  SquareFunction,
  Table2,
  Tag,
  UserCheck,
  Workflow,
  Wrench,
  type LucideIcon,
} from 'lucide-react';
import { listOf, objectOf, textOf } from '../forms/schema';
import type { Tone } from '../ui/tones';
import { counted, duration, spelledOut } from '../ui/words';
import { conditionInWords } from './condition-words';

interface Look {
  label: string;
  icon: LucideIcon;
  tone: Tone;
  /** One line on what a config does. */
  gist?: (config: JsonObject) => string;
}

const text = (name: string) => (config: JsonObject) => textOf(config[name]);
const condition = ({ conditions }: JsonObject) => conditionInWords(conditions);

function transformGist({ set, unset }: JsonObject): string {
  const targets = listOf(set).map((each) => objectOf(each).target);
  return [...targets, ...listOf(unset)].map(textOf).filter(Boolean).join(', ');
}

/** A type that is not here gets a plain look, and works all the same. */
const LOOKS = new Map<Json | undefined, Look>([
  ['start', { label: 'Start', icon: Play, tone: 'quiet' }],
  ['validate', { label: 'Validate', icon: ShieldCheck, tone: 'accent', gist: condition }],
  [
    'rules',
    {
      label: 'Rules',
      icon: ListChecks,
      tone: 'accent',
      gist: ({ rules }) => counted(listOf(rules).length, 'rule'),
    },
  ],
  [
    'decision-table',
    {
      label: 'Decision table',
      icon: Table2,
      tone: 'accent',
      gist: ({ rows }) => counted(listOf(rows).length, 'row'),
    },
  ],
  [
    'parallel',
    {
      label: 'Parallel',
      icon: Columns3,
      tone: 'accent',
      gist: ({ branches }) =>
        listOf(branches)
          .map((branch) => textOf(objectOf(branch).name))
          .join(', '),
    },
  ],
  ['quota', { label: 'Quota', icon: Gauge, tone: 'accent', gist: text('name') }],
  ['grpc-request', { label: 'gRPC request', icon: Cable, tone: 'warn', gist: text('method') }],
  ['if', { label: 'If', icon: GitBranch, tone: 'accent', gist: condition }],
  [
    'switch',
    {
      label: 'Switch',
      icon: Split,
      tone: 'accent',
      gist: ({ cases }) => counted(listOf(cases).length, 'case'),
    },
  ],
  ['for-each', { label: 'For each', icon: Repeat, tone: 'accent', gist: text('items') }],
  ['fail', { label: 'Fail', icon: CircleX, tone: 'bad', gist: text('message') }],
  ['transform', { label: 'Transform', icon: Braces, tone: 'busy', gist: transformGist }],
  ['set-status', { label: 'Set status', icon: Tag, tone: 'busy', gist: text('name') }],
  ['emit-event', { label: 'Emit event', icon: Radio, tone: 'busy', gist: text('eventType') }],
  [
    'http-request',
    {
      label: 'HTTP request',
      icon: Globe,
      tone: 'warn',
      gist: ({ method, url }) => `${textOf(method)} ${textOf(url)}`,
    },
  ],
  [
    'set-subject-key',
    { label: 'Set subject key', icon: KeyRound, tone: 'busy', gist: text('key') },
  ],
  ['record-measure', { label: 'Record measure', icon: Ruler, tone: 'busy', gist: text('name') }],
  [
    'apply-order-status',
    { label: 'Apply order status', icon: PackageCheck, tone: 'busy', gist: text('name') },
  ],
  [
    'wait',
    {
      label: 'Wait',
      icon: Clock,
      tone: 'quiet',
      gist: ({ durationMs, until }) =>
        typeof durationMs === 'number' ? duration(durationMs) : textOf(until),
    },
  ],
  [
    'wait-for-event',
    { label: 'Wait for event', icon: Hourglass, tone: 'quiet', gist: text('resource') },
  ],
  [
    'call-pipeline',
    { label: 'Call pipeline', icon: Workflow, tone: 'warn', gist: text('pipeline') },
  ],
  ['approval', { label: 'Approval', icon: UserCheck, tone: 'human', gist: text('title') }],
  ['notify', { label: 'Notify', icon: MessageSquare, tone: 'human', gist: text('text') }],
  ['agent', { label: 'Agent', icon: Bot, tone: 'accent', gist: text('prompt') }],
  // The steps of code.
  ['model', { label: 'Model call', icon: Sparkles, tone: 'accent' }],
  ['tool', { label: 'Tool call', icon: Wrench, tone: 'warn' }],
  ['run', { label: 'Step', icon: SquareFunction, tone: 'busy' }],
  ['helper', { label: 'Helper', icon: Box, tone: 'human' }],
]);

export function lookOf(type: Json | undefined): Look {
  return LOOKS.get(type) ?? { label: spelledOut(textOf(type)), icon: Box, tone: 'quiet' };
}
