import {
  ScalarType,
  type DescEnum,
  type DescField,
  type DescFile,
  type DescMessage,
  type DescMethod,
  type DescService,
} from '@bufbuild/protobuf';
import { MethodOptions_IdempotencyLevel } from '@bufbuild/protobuf/wkt';
import { accessOf } from '@penstock/api/access';
import { code, link, table } from '../markdown';
import { commentOf, summaryOf } from './comments';
import { isPublic, nameOf, type Area, type Contents, type Type } from './contents';

type LinkTo = (desc: Type | DescService | DescMethod) => string;

export function areaPage({ name, page, services, types }: Area, contents: Contents): string[] {
  const linkTo: LinkTo = (desc) => link(desc.name, contents.placeOf(desc, page));
  const overview = services.map((service) => [linkTo(service), summaryOf(service)]);
  return [
    `# ${name}`,
    'This page is one part of [RPCs and messages](README.md).',
    ...(services.length > 0 ? [table(['Service', 'About'], overview)] : []),
    ...services.flatMap((service) => serviceSection(service, linkTo)),
    ...(types.length > 0 ? ['## Types', types.map((type) => linkTo(type)).join(' · ')] : []),
    ...types.flatMap((type) => [
      `### ${nameOf(type)}`,
      commentOf(type),
      type.kind === 'enum' ? valuesOf(type) : fieldsOf(type, linkTo),
    ]),
  ];
}

function serviceSection(service: DescService, linkTo: LinkTo): string[] {
  const methods = service.methods.filter(isPublic);
  const overview = methods.map((method) => [linkTo(method), summaryOf(method), needsOf(method)]);
  return [
    `## ${nameOf(service)}`,
    commentOf(service),
    `Defined in ${sourceOf(service.file)}.`,
    table(['RPC', 'About', 'Needs'], overview),
    ...methods.flatMap((method) => methodSection(method, linkTo)),
  ];
}

function methodSection(method: DescMethod, linkTo: LinkTo): string[] {
  const { input, output, methodKind, idempotency } = method;
  const facts = [code(`/${method.parent.typeName}/${method.name}`), `needs ${needsOf(method)}`];
  if (idempotency === MethodOptions_IdempotencyLevel.NO_SIDE_EFFECTS) facts.push('changes nothing');

  const side = (label: string, message: DescMessage, streaming: DescMethod['methodKind']) => {
    const isStream = methodKind === streaming || methodKind === 'bidi_streaming';
    const name = `${isStream ? 'a stream of ' : ''}${code(message.name)}`;
    return [`**${label}:** ${name}. ${commentOf(message)}`, fieldsOf(message, linkTo)];
  };
  return [
    `### ${nameOf(method)}`,
    commentOf(method),
    facts.join(' · '),
    ...side('Request', input, 'client_streaming'),
    ...side('Response', output, 'server_streaming'),
  ];
}

function needsOf(method: DescMethod): string {
  const { permission, ownRuns, operator } = accessOf(method);
  return [
    permission && code(permission),
    ownRuns && code('run:read-own'),
    operator && "the operator's key",
  ]
    .filter(Boolean)
    .join(' or ');
}

function sourceOf({ proto }: DescFile): string {
  return link(code(proto.name), `../../../../proto/${proto.name}`);
}

function fieldsOf({ fields, oneofs }: DescMessage, linkTo: LinkTo): string {
  if (fields.length === 0) return 'It has no fields.';
  const rows = fields.map((field) => [code(field.name), typeOf(field, linkTo), commentOf(field)]);
  const choices = oneofs.map((oneof) => {
    const names = oneof.fields.map(({ name }) => code(name)).join(', ');
    return `${code(oneof.name)} is at most one of ${names}. ${commentOf(oneof)}`;
  });
  return [table(['Field', 'Type', 'About'], rows), ...choices].join('\n\n');
}

function typeOf(field: DescField, linkTo: LinkTo): string {
  const scalar = (type: ScalarType) => ScalarType[type].toLowerCase();
  const value =
    field.scalar === undefined ? linkTo(field.message ?? field.enum) : scalar(field.scalar);
  if (field.fieldKind === 'map') return `map of ${scalar(field.mapKey)} to ${value}`;
  if (field.fieldKind === 'list') return `repeated ${value}`;
  return field.proto.proto3Optional ? `optional ${value}` : value;
}

function valuesOf({ values }: DescEnum): string {
  const rows = values.map((value) => [code(value.name), String(value.number), commentOf(value)]);
  return table(['Value', 'Number', 'About'], rows);
}
