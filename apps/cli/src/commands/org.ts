import { isoOf, OrganizationService, type Organization } from '@penstock/api';
import { Option, type Command } from 'commander';
import { CliError } from '../failures';
import { list, wholeNumber } from '../input/options';
import { table, type Columns, type Output } from '../output/output';
import { client, readAll } from '../server';

interface UpdateOptions {
  retentionDays?: number;
  egressHost?: string[];
  anyEgress?: boolean;
}

export function addOrgCommands(program: Command, output: Output): void {
  const org = program.command('org').description('manage organizations');
  const organizations = (asOperator: boolean) => client(OrganizationService, { asOperator });
  const show = ({ organization }: { organization?: Organization }) => {
    const documents = organization ? [documentOf(organization)] : [];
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
      output.list(all.map(documentOf), COLUMNS, 'There are no organizations.');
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
    .option('--egress-host <host>', 'the only hosts that its graphs may call (repeatable)', list)
    .addOption(new Option('--any-egress', 'empty that list').conflicts('egressHost'))
    .action(
      async (name: string | undefined, { retentionDays, egressHost, anyEgress }: UpdateOptions) => {
        const paths = [];
        if (retentionDays) paths.push('retention_days');
        if (egressHost || anyEgress) paths.push('egress_hosts');
        if (paths.length === 0) {
          throw new CliError('Say what to change. See: penstock org update --help');
        }
        const organization = { name, retentionDays, egressHosts: egressHost };
        show(
          await organizations(name !== undefined).updateOrganization({
            organization,
            updateMask: { paths },
          }),
        );
      },
    );
}

function documentOf({ id, name, retentionDays, egressHosts, createdAt }: Organization) {
  return { id, name, retentionDays, egressHosts, createdAt: isoOf(createdAt) };
}

const COLUMNS: Columns<ReturnType<typeof documentOf>> = {
  name: ({ name }) => name,
  id: ({ id }) => id,
  retention: ({ retentionDays }) => `${retentionDays} days`,
  egress: ({ egressHosts }) => egressHosts.join(', ') || 'any public host',
};
