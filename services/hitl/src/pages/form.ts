import {
  choicesOf,
  formFields,
  opensWidget,
  proposedData,
  SAME_DATA_RULE,
  specOf,
  type FieldViolation,
  type Request,
  type RequestSpec,
} from '@penstock/api';
import { holds, type Holdings } from '../answers/reading';
import { inputFor, startingText, textArea } from './fields';
import { html, type Html } from './html';

/** A form as it was sent, if it has been, and what was wrong with it. */
export interface Filling {
  sent: URLSearchParams | undefined;
  violations: FieldViolation[];
}

/**
 * A form that was refused comes back with all that was entered. Buttons and fields go by their
 * place, since a browser rewrites the line breaks in a name.
 */
export function formFor(request: Request, holdings: Holdings, filling: Filling): Html {
  const spec = specOf(request);
  const area = (name: string, label: string) =>
    html`<label>${label}${textArea(name, filling.sent?.get(name) ?? '')}</label>`;
  const send = html`<button class="primary" name="send" value="1">Send</button>`;
  const buttons = choicesOf(spec).map(
    ({ id, label, style }, index) =>
      !opensWidget(spec, id) &&
      html`<button class="${style}" name="button" value="${String(index)}">${label}</button>`,
  );
  const fields = fieldsOf(request, filling);
  const note = area('note', 'Note (optional)');
  const parts = {
    question: [
      buttons,
      area('text', buttons.length > 0 ? 'Or in your words' : 'Your answer'),
      send,
    ],
    input: [fields, send],
    grant: [capabilitiesOf(spec, holdings, filling), note, buttons],
    // An approval's page gathers its data, and its other buttons need none.
  }[spec.kind] ?? [!spec.widget && fields, note, buttons];
  // Enter in a field presses a form's first button, which must not be one that approves.
  const guard = spec.kind !== 'input' && html`<button disabled hidden></button>`;
  return html`<form method="post">${guard}${parts}</form>`;
}

/** Under a quorum, the fields start from the data of the first vote that gave any. */
function fieldsOf(request: Request, { sent, violations }: Filling): Html[] {
  const { schemaJson } = specOf(request);
  const [earlier] = proposedData(request);
  const inputs = formFields(schemaJson).map((field, index) => {
    const name = `field${index}`;
    const text = sent?.get(name) ?? startingText(field, earlier?.dataJson);
    return inputFor(field, name, text, violations);
  });
  if (inputs.length === 0 && (schemaJson || earlier)) {
    const text = sent?.get('json') ?? earlier?.dataJson ?? '';
    inputs.push(html`<label>Your answer, as JSON${textArea('json', text)}</label>`);
  }
  if (!earlier) return inputs;
  const origin = !sent && `This starts from what ${earlier.name} gave. `;
  return [html`<p class="quiet">${origin}${SAME_DATA_RULE}</p>`, ...inputs];
}

function capabilitiesOf({ capabilities }: RequestSpec, holdings: Holdings, { sent }: Filling) {
  const boxes = capabilities.map((capability, index) => {
    const name = `capability${index}`;
    const isHeld = holds(holdings, capability);
    // A browser does not send a box that is unticked.
    const state = isHeld ? (sent?.has(name) ?? true) && 'checked' : 'disabled';
    return html`<label>
      <input type="checkbox" name="${name}" ${state} />
      ${capability} <span class="quiet">${!isHeld && 'You do not hold this.'}</span>
    </label>`;
  });
  return html`<fieldset>
    <legend>What to grant</legend>
    ${boxes}
  </fieldset>`;
}
