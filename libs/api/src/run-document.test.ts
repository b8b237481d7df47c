import { RunSchema, StepSchema } from './gen/penstock/common/v1/run_pb';
import { runDocumentSchema } from './run-document';

const { shape } = runDocumentSchema;

test.each([
  ['run', shape, RunSchema],
  ['step', shape.steps.element.shape, StepSchema],
])('the proto of a %s has the members of its document, and no others', (_, members, message) => {
  const fields = message.fields.map(({ localName }) => localName.replace(/Json$/, ''));
  expect(fields.toSorted()).toEqual(Object.keys(members).toSorted());
});
