import {
  choicesOf,
  formFields,
  opensWidget,
  type FieldViolation,
  type FormField,
  type Reply,
  type RequestSpec,
} from '@penstock/api';
import { holds, type Holdings } from '../answers/reading';
import { dataOf, pathOf, textOf } from '../answers/typed-data';
import { html, type Html } from './html';

/** A form as it was sent, and what was wrong with it. */
export interface Filling {
  sent: URLSearchParams;
  violations: FieldViolation[];
}

/** Buttons and fields go by their place, since a browser rewrites the line breaks in a name. */
export function formFor(spec: RequestSpec, holdings: Holdings, filling: Filling): Html {
  const area = (name: string, label: string) =>
    html`<label>${label}${textArea(name, filling.sent.get(name) ?? '')}</label>`;
  const send = html`<button class="primary" name="send" value="1">Send</button>`;
  const buttons = choicesOf(spec).map(
    ({ id, label, style }, index) =>
      !opensWidget(spec, id) &&
      html`<button class="${style}" name="button" value="${String(index)}">${label}</button>`,
  );
  // An approval's page gathers its data, and its other buttons need none.
  const asked = spec.widget && spec.kind === 'approval' ? [] : formFields(spec.schemaJson);
  const fields = asked.map((field, index) => inputFor(field, `field${index}`, filling));
  const note = area('note', 'Note (optional)');
  const parts = {
    question: [
      buttons,
      area('text', buttons.length > 0 ? 'Or in your words' : 'Your answer'),
      send,
    ],
    input: [fields.length > 0 ? fields : area('json', 'Your answer, as JSON'), send],
    grant: [capabilitiesOf(spec, holdings), note, buttons],
  }[spec.kind] ?? [fields, note, buttons];
  // Enter in a field presses a form's first button, which must not be one that approves.
  const guard = spec.kind !== 'input' && html`<button disabled hidden></button>`;
  return html`<form method="post">${guard}${parts}</form>`;
}

/** What a sent form answers. */
export function replyIn(spec: RequestSpec, sent: URLSearchParams) {
  const value = (name: string) => sent.get(name) ?? '';
  const button = sent.has('button') ? Number(sent.get('button')) : undefined;
  const fields = formFields(spec.schemaJson);
  const data = dataOf(fields.map((field, index) => [field, value(`field${index}`)]));
  const reply: Partial<Reply> = { note: value('note') };

  if (spec.kind === 'input') reply.dataJson = fields.length > 0 ? data : value('json');
  else if (spec.kind === 'question') reply[button === undefined ? 'text' : 'note'] = value('text');
  else if (spec.kind === 'grant') {
    const approvedCapabilities = spec.capabilities.filter((_, at) => sent.has(`capability${at}`));
    reply.dataJson = JSON.stringify({ approvedCapabilities });
  } else if (data !== '{}') reply.dataJson = data;
  return { reply, button };
}

/** A browser drops a line break that starts a text area, so there is one to drop. */
function textArea(name: string, text: string): Html {
  return html`<textarea name="${name}" rows="3">${`\n${text}`}</textarea>`;
}

function inputFor(field: FormField, name: string, { sent, violations }: Filling): Html {
  const { label, description, isRequired, type, fallback } = field;
  const text = sent.get(name) ?? (fallback === undefined ? '' : textOf(fallback));
  const choices = field.choices ?? (type === 'boolean' ? [true, false] : undefined);
  const options = choices?.map(textOf).map((choice) => {
    const shown = (type === 'boolean' && { true: 'Yes', false: 'No' }[choice]) || choice;
    return html`<option value="${choice}" ${choice === text && 'selected'}>${shown}</option>`;
  });
  const control = options
    ? html`<select name="${name}">
        <option></option>
        ${options}
      </select>`
    : type === 'json'
      ? textArea(name, text)
      : html`<input name="${name}" value="${text}" />`;
  const problems = violations
    .filter(({ path }) => ['.', '['].some((next) => `${path}.`.startsWith(pathOf(field) + next)))
    .map(({ message }) => html`<span class="problem">${message}</span>`);
  return html`<label>
    ${label}${!isRequired && ' (optional)'} <span class="quiet">${description}</span>
    ${control}${problems}
  </label>`;
}

function capabilitiesOf({ capabilities }: RequestSpec, holdings: Holdings): Html {
  const boxes = capabilities.map((name, index) => {
    const isHeld = holds(holdings, name);
    const state = isHeld ? 'checked' : 'disabled';
    return html`<label>
      <input type="checkbox" name="capability${String(index)}" ${state} />
      ${name} <span class="quiet">${!isHeld && 'You do not hold this.'}</span>
    </label>`;
  });
  return html`<fieldset>
    <legend>What to grant</legend>
    ${boxes}
  </fieldset>`;
}
