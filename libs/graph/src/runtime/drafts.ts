import { ownMember, type Json, type JsonObject } from '@penstock/json';

/** A short list is searched faster than a set. To forget a draft costs only another copy. */
const MOST_DRAFTS = 64;

/**
 * The objects that one walk has copied in order to write to them, and that nothing has read since.
 * Only its data holds them, so its next write can change them in place, and a long run of writes to
 * one object copies it once.
 */
export class Drafts {
  private objects: JsonObject[] = [];
  /** What the step under way has overwritten in place. */
  private overwritten: [draft: JsonObject, name: string, value: Json | undefined][] = [];

  /** Gives the object with a member set: itself if it is a draft, and otherwise a new draft. */
  withMember(object: JsonObject, name: string, value: Json): JsonObject {
    if (this.objects.includes(object)) {
      this.overwritten.push([object, name, ownMember(object, name)]);
      object[name] = value;
      return object;
    }
    const draft = copyOf(object);
    draft[name] = value;
    if (this.objects.length === MOST_DRAFTS) this.release();
    this.objects.push(draft);
    return draft;
  }

  /** Must be called before anything else can hold a part of the data. Later writes copy again. */
  release(): void {
    if (this.objects.length > 0) this.objects = [];
  }

  /** Ends a step whose writes stand. */
  keep(): void {
    if (this.overwritten.length > 0) this.overwritten = [];
  }

  /** Ends a step that is to have changed nothing. */
  undo(): void {
    for (const [draft, name, value] of this.overwritten.splice(0).toReversed()) {
      if (value === undefined) delete draft[name];
      else draft[name] = value;
    }
  }
}

/** V8 is slow to add a member to a spread's copy, but only a spread copies one named `__proto__`. */
function copyOf(object: JsonObject): JsonObject {
  return Object.hasOwn(object, '__proto__') ? { ...object } : Object.assign({}, object);
}
