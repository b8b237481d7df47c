import { link, table } from '../markdown';
import { summaryOf } from './comments';
import type { Area, Contents } from './contents';

const INTRODUCTION = `These pages list every RPC that users can call, with its messages. They are generated from the comments in
[\`proto/\`](../../../../proto/penstock). Read [The API](../overview.md) first for what all RPCs share: authentication, errors,
paging and payloads. The RPCs that only Penstock's own services call are left out.`;

const NOTATION = `- The word **needs** beside an RPC names the [permission](../access.md#permissions) that the caller must hold.
- Fields have their names in the protos. In JSON, \`input_json\` is \`inputJson\`.
- An \`optional\` field can tell "not set" from its zero value. Any other string, number or bool cannot.
- \`Timestamp\`, \`Duration\` and \`FieldMask\` are those of \`google.protobuf\`. In JSON they are strings, such as
  \`"2026-01-31T09:00:00Z"\`, \`"1.5s"\` and \`"name,enabled"\`.`;

export function indexPage(contents: Contents): string[] {
  return [
    '# RPCs and messages',
    INTRODUCTION,
    NOTATION,
    ...contents.areas.flatMap((area) => [
      `## ${link(area.name, area.page)}`,
      overviewOf(area, contents),
    ]),
  ];
}

function overviewOf({ services, types }: Area, contents: Contents): string {
  const linkTo = (desc: Area['services' | 'types'][number]) =>
    link(desc.name, contents.placeOf(desc, 'README.md'));
  if (services.length === 0) {
    return `This package has no service. Its types are ${types.map(linkTo).join(', ')}.`;
  }
  const rows = services.map((service) => [linkTo(service), summaryOf(service)]);
  return table(['Service', 'About'], rows);
}
