import { Alert, Input } from '@mantine/core';
import type { Json } from '@penstock/json';
import { violation, type Violation } from '@penstock/validation';
import { createContext, use, useEffect, type ComponentType, type ReactNode } from 'react';
import { isWithin } from './paths';
import type { FieldProps, Location, Schema } from './schema';

/** What every field of one form shares. */
export interface Form {
  /** Where `$ref`s lead. */
  root: Schema;
  faults: readonly Violation[];
  /** What paths are suggested from. */
  sample?: Json | undefined;
  /** The organization's variables, which a path that is read can name as `$vars.NAME`. */
  variables?: readonly { name: string; value: string }[] | undefined;
  /** Fields that are drawn in a way of their own. */
  widgetFor?: (schema: Schema) => ComponentType<FieldProps> | undefined;
  /** The warnings about the editor's draft. Each starts with the path that it is about. */
  warnings?: readonly string[];
  /** What the step gave in the last test. */
  tested?: Json | undefined;
  isReadOnly?: boolean;
  /** Optional members are left out until they are asked for. */
  hidesOptional?: boolean;
  /** Told of each field that starts, or stops, holding text that is no value. */
  onUnreadable?: (change: 1 | -1) => void;
}

export const FormContext = createContext<Form>({ root: {}, faults: [] });

export const useForm = () => use(FormContext);

export const pathOf = (at: Location) => violation(at, '').path;

/** The faults at a place and within it. With `hasParts`, those within it are left to the parts' own fields. */
export function useFault(at: Location, { hasParts = false } = {}): string | undefined {
  const own = pathOf(at);
  const messages = useForm()
    .faults.filter(({ path }) => (hasParts ? path === own : isWithin(path, own)))
    .map(({ path, message }) =>
      path === own ? message : `${path.slice(own.length).replace(/^\./, '')}: ${message}`,
    );
  return messages.join(' ') || undefined;
}

/** Gives the way to ask whether a member or an element of the value at a place has a fault. */
export function useFaultyPart(at: Location): (name: string | number) => boolean {
  const { faults } = useForm();
  return (name) => faults.some(({ path }) => isWithin(path, pathOf([...at, name])));
}

/**
 * A definition's message for a missing value names JSON members, which a form does not show. This
 * puts "This is required." at the empty field in place of the fault at `reportedAt`.
 */
export function asRequired(faults: Form['faults'], field: Location, reportedAt = field) {
  const reported = pathOf(reportedAt);
  return faults.map((fault) =>
    fault.path === reported ? violation(field, 'This is required.') : fault,
  );
}

/** Keeps a form from being sent while what a field shows is not what it holds. */
export function useUnreadable(isUnreadable: boolean): void {
  const { onUnreadable } = useForm();
  useEffect(() => {
    if (!isUnreadable) return undefined;
    onUnreadable?.(1);
    return () => onUnreadable?.(-1);
  }, [isUnreadable, onUnreadable]);
}

/** The fields that make up one value, with the faults of that value as a whole. */
export function FieldGroup({
  label,
  description,
  at,
  children,
}: {
  label: string;
  description?: string | undefined;
  at: Location;
  children: ReactNode;
}) {
  const fault = useFault(at, { hasParts: true });
  return (
    <fieldset className="field-group">
      {label && <legend>{label}</legend>}
      {description && <Input.Description mb={6}>{description}</Input.Description>}
      {children}
      {fault && <Input.Error mt={4}>{fault}</Input.Error>}
    </fieldset>
  );
}

export function FaultList({ faults }: { faults: readonly Violation[] }) {
  if (faults.length === 0) return null;
  return (
    <Alert color="red" py="xs" className="prose">
      {faults.map(({ path, message }) => (path ? `${path}: ${message}` : message)).join('\n')}
    </Alert>
  );
}
