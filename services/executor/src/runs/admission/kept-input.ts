import { printJson, type Json } from '@penstock/json';
import type { Redactor } from '@penstock/service-kit';
import type { EventSpec, RunSpec } from '../store/run';
import { sealInput } from '../store/sealed';

interface Given {
  input: Json;
  inputJson: string;
  event: EventSpec | undefined;
}

/** What is stored of a new run that redacts values: its input as it is shown, and the real one sealed. */
export function keptInput(redactor: Redactor, { input, inputJson, event }: Given) {
  redactor.note(input).note(event?.headers).note(event?.query);
  const shown = redactor.value(input);
  const [headers, query] = [event?.headers, event?.query].map(
    (each) => each && redactor.value(each),
  );
  const isWhole = shown === input && headers === event?.headers && query === event?.query;
  const spec: Partial<RunSpec> = {
    redactPaths: redactor.paths,
    lacksInput: isWhole ? undefined : 'redacted',
    event: event && Object.assign({}, event, { headers, query }),
  };
  return {
    input: shown,
    inputJson: shown === input ? inputJson : printJson(shown),
    sealed: sealInput(redactor, inputJson, event),
    spec,
  };
}
