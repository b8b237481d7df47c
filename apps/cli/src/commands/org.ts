import { isoOf, OrganizationService, readAll, type Organization } from '@penstock/api';
import { Option, type Command } from 'commander';
import { CliError } from '../failures';
import { list, pairs, wholeNumber } from '../input/options';
import { table, type Columns, type Output } from '../output/output';
import { client } from '../server';

interface UpdateOptions {
  retentionDays?: number;
  egressHost?: string[];
  anyEgress?: boolean;
  alias?: Record<string, string>;
  removeAlias?: string[];
  redact?: string[];
  stopRedacting?: string[];
  requireReview?: boolean;
}

export function addOrgCommands(program: Command, output: Output): void {
  const org = program.command('org');
  const organizations = (asOperator: boolean) => client(OrganizationService, { asOperator });
  const show = ({ organization }: { organization?: Organization }) => {
    const documents = organization ? [toOrganizationDocument(organization)] : [];
    output.result(documents[0], () => table(documents, COLUMNS));
  };

  org
    .command('create <name>')
    .description("create an organization, with the operator's key")
    .action(async (name: string) => show(await organizations(true).createOrganization({ name })));

  org
    .command('list')
    .description("list all organizations, with the operator's key")
    .action(async () => {
      const all = await readAll(
        organizations(true).listOrganizations,
        (page) => page.organizations,
      );
      output.list(all.map(toOrganizationDocument), COLUMNS, 'There are no organizations.');
    });

  org
    .command('get [name]')
    .description("show an organization's settings; the default is your own")
    .action(async (name?: string) =>
      show(await organizations(name !== undefined).getOrganization({ organization: name })),
    );

  org
    .command('update [name]')
    .description("change an organization's settings; the default is your own")
    .option('--retention-days <days>', 'how long ended runs are kept', wholeNumber(1))
    .option(
      '--egress-host <host>',
      'allow its graphs to call only the hosts that you give (repeatable)',
      list,
    )
    .addOption(
      new Option('--any-egress', "remove the organization's limit on hosts").conflicts(
        'egressHost',
      ),
    )
    .option(
      '--alias <type=trigger>',
      'give an event type a trigger of your own (repeatable)',
      pairs,
    )
    .option('--remove-alias <type>', 'remove the alias of an event type (repeatable)', list)
    .option(
      '--redact <path>',
      "never store the values at a path, such as '**.cardNumber' (repeatable)",
      list,
    )
    .option('--stop-redacting <path>', 'remove a path that --redact has added (repeatable)', list)
    .option(
      '--require-review',
      'have a second person approve each change to a pipeline or a variable',
    )
    .option('--no-require-review', 'let changes take effect at once')
    .action(async (name: string | undefined, options: UpdateOptions) => {
      const { retentionDays, egressHost, anyEgress, alias, removeAlias } = options;
      const { redact, stopRedacting, requireReview } = options;
      const paths = [];
      if (retentionDays) paths.push('retention_days');
      if (egressHost || anyEgress) paths.push('egress_hosts');
      if (alias || removeAlias) paths.push('event_aliases');
      if (redact || stopRedacting) paths.push('redact_paths');
      if (requireReview !== undefined) paths.push('require_review');
      if (paths.length === 0) {
        throw new CliError('Say what to change. See: penstock org update --help');
      }

      const service = organizations(name !== undefined);
      const { organization: stored } = await service.getOrganization({ organization: name });
      const eventAliases = { ...stored?.eventAliases, ...alias };
      for (const type of removeAlias ?? []) delete eventAliases[type];
      const known = stored?.redactPaths ?? [];
      const unknown = stopRedacting?.find((path) => !known.includes(path));
      if (unknown !== undefined) throw new CliError(`The path ${unknown} is not being redacted.`);
      const organization = {
        redactPaths: [...known.filter((path) => !stopRedacting?.includes(path)), ...(redact ?? [])],
        name,
        retentionDays,
        egressHosts: egressHost,
        eventAliases,
        requireReview,
        etag: stored?.etag,
      };
      show(await service.updateOrganization({ organization, updateMask: { paths } }));
    });
}

function toOrganizationDocument({
  id,
  name,
  retentionDays,
  egressHosts,
  eventAliases,
  redactPaths,
  requireReview,
  createdAt,
}: Organization) {
  return {
    id,
    name,
    retentionDays,
    egressHosts,
    eventAliases,
    redactPaths,
    requireReview,
    createdAt: isoOf(createdAt),
  };
}

const COLUMNS: Columns<ReturnType<typeof toOrganizationDocument>> = {
  name: ({ name }) => name,
  id: ({ id }) => id,
  retention: ({ retentionDays }) => `${retentionDays} days`,
  egress: ({ egressHosts }) => egressHosts.join(', ') || 'any public host',
  aliases: ({ eventAliases }) =>
    Object.entries(eventAliases)
      .map((pair) => pair.join('='))
      .join(', ') || null,
  redacted: ({ redactPaths }) => redactPaths.join(', ') || null,
  review: ({ requireReview }) => (requireReview ? 'required' : null),
};
