import {
  GateService,
  Verdict,
  type RunGateResponse,
} from '@penstock/api/gen/penstock/executor/v1/gate_pb';
import { runDocument } from '@penstock/api/run-message';
import { skippedDocument } from '@penstock/api/run-values';
import { printJson, type JsonObject } from '@penstock/json';
import { CliError, EXIT_FAILED } from '../failures';
import { readObjects } from '../input/files';
import type { labelsOf } from '../input/labels';
import type { Output } from '../output/output';
import { plain } from '../output/text';
import { client } from '../server';

/** Well within what one call may hold, so that its runs have room for what they record. */
const BATCH = { inputs: 250, length: 512 * 1024 };

interface Question {
  trigger: string;
  requirePipeline: boolean | undefined;
  labels: ReturnType<typeof labelsOf>;
}

interface Input {
  /** Such as "line 7". */
  place: string;
  object: JsonObject;
  inputJson: string;
}

type Result = Input & Pick<RunGateResponse, 'verdict' | 'run'>;

/** Asks a gate about every input in a file, and lists those that did not pass. */
export async function askAboutEach(output: Output, file: string, question: Question) {
  const { trigger, requirePipeline, labels } = question;
  const objects = await readObjects(file);
  if (objects.length === 0) throw new CliError('There is no input to ask about.');

  const gate = client(GateService);
  const results: Result[] = [];
  for (const batch of batchesOf(objects)) {
    const inputs = batch.map(({ inputJson }) => ({ inputJson, ...labels }));
    const asking = gate.runGates({ trigger, inputs, requirePipeline });
    const { results: answers } = await asking.catch((error: unknown) => {
      if (results.length > 0) {
        print(output, results);
        output.complain(`The inputs from ${batch[0]?.place} on have no verdict.`);
      }
      throw error;
    });
    for (const [index, input] of batch.entries()) {
      const { verdict = Verdict.ERRORED, run } = answers[index] ?? {};
      results.push({ ...input, verdict, run });
    }
  }
  print(output, results);
  if (!results.every(hasPassed)) process.exitCode = EXIT_FAILED;
}

function* batchesOf(objects: Omit<Input, 'inputJson'>[]): Generator<Input[]> {
  let batch: Input[] = [];
  let length = 0;
  for (const each of objects) {
    const inputJson = printJson(each.object);
    const isFull = batch.length === BATCH.inputs || length + inputJson.length > BATCH.length;
    if (isFull && batch.length > 0) {
      yield batch;
      [batch, length] = [[], 0];
    }
    batch.push({ ...each, inputJson });
    length += inputJson.length;
  }
  yield batch;
}

function hasPassed({ verdict }: Result): boolean {
  return verdict === Verdict.ALLOWED || verdict === Verdict.SKIPPED;
}

function print(output: Output, results: Result[]): void {
  if (output.isJson) return output.json(results.map(toResultDocument));
  const counts = new Map<string, number>();
  const lines = [];
  for (const result of results) {
    const verdict = Verdict[result.verdict];
    counts.set(verdict, (counts.get(verdict) ?? 0) + 1);
    if (hasPassed(result)) continue;
    lines.push(plain(`${result.place}  ${verdict}  ${result.run?.reasons.join('; ')}`));
  }
  const totals = [...counts].map(([verdict, count]) => `${count} ${verdict.toLowerCase()}`);
  output.lines([...lines, totals.join(', ')]);
}

function toResultDocument({ verdict, run, object: input }: Result) {
  return verdict === Verdict.SKIPPED ? skippedDocument(input) : { ...runDocument(run), input };
}
