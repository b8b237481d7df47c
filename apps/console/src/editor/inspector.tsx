import { Button, Divider, Group, NativeSelect, Stack, Text, Title } from '@mantine/core';
import { fullNodeId, type RunDocument } from '@penstock/api';
import { nestedGraphs, NODE_TYPES } from '@penstock/graph';
import type { Json } from '@penstock/json';
import { CopyPlus, Trash2 } from 'lucide-react';
import { FaultList, FormContext, pathOf, type Form } from '../forms/context';
import { Field } from '../forms/field';
import { useFirstParts } from '../forms/first-parts';
import { MemberName } from '../forms/map-field';
import { withElement } from '../forms/paths';
import { listOf, objectOf, textOf, withMember, type FieldProps } from '../forms/schema';
import { lookOf } from '../graph/looks';
import { portName, titleOf, type NodeModel } from '../graph/model';
import { TypeTile } from '../graph/node-card';
import { withStepTitles } from '../graph/step-names';
import { useVariables } from '../pipelines/queries';
import { IconButton } from '../ui/bits';
import { More, useInParts } from '../ui/table';
import { ConditionField } from './condition-field';
import { connect, DEFINITION_SCHEMA, NEW_GRAPH, replaceNode, schemaOf } from './edits';
import { FormulaField } from './formula-field';
import { SchemaField } from './schema-field';
import { duplicate } from './shortcuts';
import { OperandField, QuantityField, SourceField } from './source-field';
import { TableField } from './table-field';
import type { Workbench } from './workbench';

const widgetFor: Form['widgetFor'] = (schema) => {
  const { name, title, type, format, items, properties, additionalProperties, anyOf } = schema;
  if (format === 'formula') return FormulaField;
  if (items?.properties?.definition && !title) return BranchesField;
  if (properties?.rows && properties.hit) return TableField;
  if (name === 'predicate') return ConditionField;
  if (name === 'computation') return OperandField;
  // A nested graph is edited on the canvas.
  if (name === '#') return NoField;
  if (anyOf?.some((each) => each.properties?.compute)) return QuantityField;
  // In a node's config, an object whose members are not described is always a JSON Schema.
  if (type === 'object' && !properties && !additionalProperties) return SchemaField;
  return properties?.compute ? SourceField : undefined;
};

const NoField = () => null;

/** A new branch starts with a graph that can be opened. */
function BranchesField({ schema, onChange, ...rest }: FieldProps) {
  const withGraphs = (branches: Json | undefined) =>
    listOf(branches).map((branch) => ({
      ...objectOf(branch),
      definition: objectOf(branch).definition ?? NEW_GRAPH,
    }));
  return (
    <Field
      {...rest}
      schema={{ ...schema, title: 'Branches', items: { ...schema.items, title: 'Branch' } }}
      onChange={(branches) => onChange(withGraphs(branches))}
    />
  );
}

const ON_ERROR = [
  { value: 'abort', label: 'The run fails' },
  { value: 'branch', label: 'Go on from its error port' },
  { value: 'continue', label: 'Go on as if it had worked' },
];

/** The buttons of more branches would push the node's form out of sight. */
const BRANCHES_AT_A_TIME = 8;

/** The panel may have been scrolled, for the palette or for another node's form. */
const showTop = (form: HTMLElement | null) => form?.parentElement?.scrollTo(0, 0);

export interface InspectorProps {
  bench: Workbench;
  chosen: NodeModel;
  sample: Json | undefined;
  lastTest: RunDocument | undefined;
  isReadOnly: boolean;
  onUnreadable: Form['onUnreadable'];
}

/** The form of one node, drawn from its type's schema. */
export function Inspector({
  bench,
  chosen,
  sample,
  lastTest,
  isReadOnly,
  onUnreadable,
}: InspectorProps) {
  const { index, id, node } = chosen;
  const at = [...bench.at, 'nodes', index];
  const type = NODE_TYPES.get(textOf(node.type));
  const properties = schemaOf(node.type)?.properties ?? {};
  const { violations } = bench.check;
  const set = (name: string, value: Json | undefined) =>
    bench.edit(
      (graph) => replaceNode(graph, index, withMember(node, name, value)),
      `${pathOf(at)}.${name}`,
    );
  const member = (name: string, label: string) => ({
    schema: properties[name] ?? {},
    label,
    at: [...at, name],
    value: node[name],
    onChange: (value: Json | undefined) => set(name, value),
  });
  const faultsAt = (...names: string[]) =>
    violations.filter(({ path }) => names.some((name) => path === pathOf([...at, name])));
  const onErrorFault = faultsAt('onError')[0]?.message;
  const form = {
    root: DEFINITION_SCHEMA,
    faults: violations,
    sample: bench.around.reduce((outer, { config }) => withElement(outer, config), sample),
    variables: useVariables().data,
    widgetFor,
    warnings: bench.check.warnings,
    tested: lastTest?.steps.findLast((step) => fullNodeId(step) === bench.prefix + id)?.output,
    isReadOnly,
    hidesOptional: true,
    onUnreadable,
  };

  return (
    <Stack p="md" ref={showTop}>
      <Group wrap="nowrap" gap="sm" align="flex-start">
        <TypeTile type={node.type} size={36} />
        <div style={{ flex: 1 }}>
          <Title order={2}>{lookOf(node.type).label}</Title>
          <Text size="xs" c="dimmed">
            {type?.summary} {type?.durableOnly && 'A gate cannot run it.'}
          </Text>
        </div>
        {!isReadOnly && (
          <Group gap={0} wrap="nowrap">
            <IconButton icon={CopyPlus} label="Duplicate" onClick={() => duplicate(bench)} />
            <IconButton
              icon={Trash2}
              label="Delete"
              onClick={() => bench.gestures.remove(bench.selection)}
            />
          </Group>
        )}
      </Group>
      <NestedGraphs bench={bench} chosen={chosen} />
      <FormContext value={form}>
        <Stack
          renderRoot={(props) => <fieldset {...props} disabled={isReadOnly} />}
          className="field-group"
        >
          <Group grow gap="xs" align="flex-start">
            <Field {...member('name', 'Name')} schema={{ type: 'string' }} />
            <MemberName
              label="Id"
              name={id}
              isTaken={(other) => bench.model.nodes.some((each) => each.id === other)}
              onChange={(next) => set('id', next)}
            />
          </Group>
          <FaultList
            faults={faultsAt('id', 'type').map(({ message }) => ({ path: '', message }))}
          />
          {type && <Field {...member('config', '')} isRequired />}
          {chosen.ports.length > 0 && <Divider label="Next" labelPosition="left" />}
          <Connections bench={bench} chosen={chosen} />
          {type && node.type !== 'start' && node.type !== 'fail' && (
            <NativeSelect
              label="If it fails"
              description={node.onError === 'continue' && type.continueWarning}
              error={onErrorFault && withStepTitles(onErrorFault, new Map([[id, titleOf(node)]]))}
              data={ON_ERROR}
              value={textOf(node.onError) || 'abort'}
              onChange={({ target }) =>
                set('onError', target.value === 'abort' ? undefined : target.value)
              }
            />
          )}
          {type?.pure === false && (
            <details open={node.retry !== undefined}>
              <summary>Retries in a durable run</summary>
              <Field {...member('retry', '')} />
            </details>
          )}
          {properties.undo && (
            <details open={node.undo !== undefined}>
              <summary>Undo, if a durable run fails later</summary>
              <Field {...member('undo', 'Undo it with')} />
            </details>
          )}
        </Stack>
      </FormContext>
    </Stack>
  );
}

/** The way into the steps of a loop, or into each branch of a `parallel`. */
function NestedGraphs({ bench, chosen }: Pick<InspectorProps, 'bench' | 'chosen'>) {
  const { shown, pages } = useInParts(nestedGraphs(chosen.node), BRANCHES_AT_A_TIME);
  return (
    <>
      {shown.map(({ name }, which) => (
        <Button key={which} variant="light" onClick={() => bench.open(chosen.index, which)}>
          {name === undefined ? 'Open its steps' : `Open the branch ${name || which + 1}`}
        </Button>
      ))}
      <More of={pages} />
    </>
  );
}

/** The edges that leave a node, for those who would rather not drag. */
function Connections({ bench: { model, edit }, chosen }: Pick<InspectorProps, 'bench' | 'chosen'>) {
  const targets = [
    { value: '', label: 'Nowhere' },
    ...model.nodes.map(({ index, node }) => ({ value: String(index), label: titleOf(node) })),
  ];
  // A switch has a port for each of its cases. No fault lies at this place, so none draws a port.
  const { isDrawn, more } = useFirstParts(['ports'], chosen.ports.length);
  const fields = chosen.ports.map((port, index) => {
    if (!isDrawn(index) && !port.isUnknown) return null;
    const edge = model.edges.find((each) => each.from === chosen && each.port === index);
    const lead = (to: string) =>
      edit((graph) => connect(graph, chosen.index, index, to === '' ? undefined : Number(to)));
    return (
      <NativeSelect
        key={index}
        className="beside"
        label={portName(port)}
        aria-label={`After ${portName(port)}`}
        error={port.isUnknown && 'It never answers this.'}
        data={targets}
        value={edge?.to.index ?? ''}
        onChange={({ target }) => lead(target.value)}
      />
    );
  });
  return (
    <>
      {fields}
      {more}
    </>
  );
}
