import type { DescEnum, DescFile, DescMessage, DescMethod, DescService } from '@bufbuild/protobuf';
import { nestedTypes } from '@bufbuild/protobuf/reflect';
import { accessOf } from '@penstock/api/access';
import { anchorOf } from '../markdown';

export type Type = DescMessage | DescEnum;

/** One package, which is one page. */
export interface Area {
  name: string;
  page: string;
  services: DescService[];
  /** Without requests and responses, which are shown with their RPC. */
  types: Type[];
}

/** What the reference shows, and where. What only Penstock's own services use is left out. */
export class Contents {
  readonly areas: Area[];
  private readonly shownWith = new Map<Type, DescMethod>();

  constructor(files: readonly DescFile[]) {
    const methods = files.flatMap((file) => file.services).flatMap((service) => service.methods);
    for (const method of methods.filter(isPublic)) {
      this.shownWith.set(method.input, method).set(method.output, method);
    }

    const usedByRpcs = reachedFrom(methods.flatMap(({ input, output }) => [input, output]));
    const standalone = files.flatMap(typesIn).filter((type) => !usedByRpcs.has(type));
    const shown = reachedFrom([...this.shownWith.keys(), ...standalone]);

    this.areas = [...new Set(files.map(packageOf))].toSorted().map((name) => {
      const own = files.filter((file) => packageOf(file) === name);
      return {
        name,
        page: pageOf(name),
        services: own
          .flatMap((file) => file.services)
          .filter((service) => service.methods.some(isPublic))
          .toSorted(byName),
        types: own
          .flatMap(typesIn)
          .filter((type) => shown.has(type) && !this.shownWith.has(type))
          .toSorted(byName),
      };
    });
  }

  /** Where something is described, as a link from `page`. Google's own types have no place. */
  placeOf(desc: Type | DescService | DescMethod, page: string): string | undefined {
    const shown = (desc.kind === 'message' && this.shownWith.get(desc)) || desc;
    const file = shown.kind === 'rpc' ? shown.parent.file : shown.file;
    const area = this.areas.find(({ name }) => name === packageOf(file));
    return area && `${area.page === page ? '' : area.page}#${anchorOf(nameOf(shown))}`;
  }
}

export function isPublic(method: DescMethod): boolean {
  const { permission, operator, anyone } = accessOf(method);
  return permission !== '' || operator || anyone;
}

/** Its name within its package, which is its heading. */
export function nameOf(desc: Type | DescService | DescMethod): string {
  if (desc.kind === 'rpc') return `${desc.parent.name}.${desc.name}`;
  return desc.typeName.slice(packageOf(desc.file).length + 1);
}

function packageOf(file: DescFile): string {
  return file.proto.package;
}

/** `penstock.executor.v1` is `executor.md`, and a later version would be `executor-v2.md`. */
function pageOf(packageName: string): string {
  const parts = packageName.split('.').slice(1);
  return `${parts.filter((part) => part !== 'v1').join('-')}.md`;
}

function typesIn(file: DescFile): Type[] {
  return [...nestedTypes(file)].filter((type) => type.kind === 'message' || type.kind === 'enum');
}

function reachedFrom(roots: Type[]): Set<Type> {
  const reached = new Set(roots);
  // A set's loop also visits what is added during it.
  for (const type of reached) {
    for (const field of type.kind === 'message' ? type.fields : []) {
      const next = field.message ?? field.enum;
      if (next) reached.add(next);
    }
  }
  return reached;
}

/** By code point, so that every computer writes the same pages. */
function byName(one: { typeName: string }, other: { typeName: string }): number {
  return one.typeName < other.typeName ? -1 : 1;
}
