import { SETTING_GROUPS, type SettingInfo } from '@penstock/service-kit/config/catalog';
import { code, page, table } from './markdown';

const INTRODUCTION = `Penstock is configured with environment variables. If one has a bad value, the process stops and names it. An empty variable counts as not set.
Give every service the same limits.

- A duration is a number with \`ms\`, \`s\`, \`m\` or \`h\`, such as \`5m\`. A bare number is seconds, and the shortest duration is one second.
- A size is a number with \`KiB\`, \`MiB\` or \`GiB\`, such as \`4MiB\`. A bare number is bytes.
- "Executor" means both of its roles, the gate and the runner. [Services](operations/services.md) describes each process.

Three other pages have more on these settings: [sign-in](../guides/sign-in.md), [the egress guard](graphs/http.md#the-egress-guard) and
[traces](runs/traces.md#settings), which use the standard \`OTEL_*\` variables.`;

export function settingsPage(): string {
  const sections = Object.entries(SETTING_GROUPS).flatMap(([title, group]) => [
    `## ${title}`,
    table(['Variable', 'Default', 'Read by', 'Meaning'], Object.entries(group).map(rowOf)),
  ]);
  return page('libs/service-kit/src/config/catalog.ts', ['# Settings', INTRODUCTION, ...sections]);
}

function rowOf([name, info]: [string, SettingInfo]): string[] {
  const withoutDefault = info.isRequired ? 'Required' : 'Not set';
  const fallback = info.default === undefined ? withoutDefault : code(info.default);
  return [code(name), fallback, info.readBy, info.about];
}
