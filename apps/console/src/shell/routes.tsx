import { Button } from '@mantine/core';
import { Compass, KeyRound, TriangleAlert } from 'lucide-react';
import { createBrowserRouter, Link, Navigate } from 'react-router';
import { InboxPage, RequestPage } from '../inbox/inbox-page';
import { PipelinePage } from '../pipelines/pipeline-page';
import { PipelinesPage } from '../pipelines/pipelines-page';
import { useCan } from '../session/session';
import { BackFromIssuer } from '../session/sign-in';
import { SettingsPage } from '../settings/settings-page';
import { Empty, Waiting } from '../ui/states';
import { LinkPage } from '../widgets/link-page';
import { PLACES } from './places';
import { Shell } from './shell';

/** Views that need the code for graphs or charts are loaded when they are first opened, so the inbox stays light. */
const lazily = <Module,>(
  load: () => Promise<Module>,
  pick: (module: Module) => () => React.ReactNode,
) => ({
  // The router would leave the page blank if the code does not load, as after an upgrade.
  lazy: { Component: () => load().then(pick, () => Broken) },
});
const runs = () => import('../runs/runs-page');
const metrics = () => import('../metrics/metrics-page');

export function createRouter() {
  const pipelineTabs = [
    {
      index: true,
      ...lazily(
        () => import('../pipelines/main-tab'),
        (each) => each.MainTab,
      ),
    },
    {
      path: 'versions',
      ...lazily(
        () => import('../versions/versions-tab'),
        (each) => each.VersionsTab,
      ),
    },
    {
      path: 'candidate',
      ...lazily(
        () => import('../versions/candidate-tab'),
        (each) => each.CandidateTab,
      ),
    },
    { path: 'runs', ...lazily(runs, (each) => each.RunsTab) },
    { path: 'metrics', ...lazily(metrics, (each) => each.MetricsTab) },
    {
      path: 'start',
      ...lazily(
        () => import('../start/start-tab'),
        (each) => each.StartTab,
      ),
    },
  ];
  const views = [
    { index: true, Component: Home },
    { path: 'pipelines', Component: PipelinesPage },
    { path: 'pipelines/:key', Component: PipelinePage, children: pipelineTabs },
    {
      path: 'new-pipeline',
      ...lazily(
        () => import('../editor/new-graph-page'),
        (each) => each.NewGraphPage,
      ),
    },
    { path: 'runs', ...lazily(runs, (each) => each.RunsPage) },
    {
      path: 'runs/:id',
      ...lazily(
        () => import('../runs/run-page'),
        (each) => each.RunPage,
      ),
    },
    { path: 'inbox', Component: InboxPage },
    { path: 'inbox/:id', Component: RequestPage },
    { path: 'metrics', ...lazily(metrics, (each) => each.MetricsPage) },
    {
      path: 'operations/:section?',
      ...lazily(
        () => import('../operations/operations-page'),
        (each) => each.OperationsPage,
      ),
    },
    { path: 'settings/:section?', Component: SettingsPage },
    { path: '*', Component: Nowhere },
  ];
  return createBrowserRouter(
    [
      { path: 'signed-in', Component: BackFromIssuer },
      { path: 'page', Component: LinkPage, ErrorBoundary: Broken },
      {
        Component: Shell,
        HydrateFallback: Waiting,
        children: [{ ErrorBoundary: Broken, children: views }],
      },
    ],
    { basename: '/console' },
  );
}

function Home() {
  const can = useCan();
  const first = PLACES.find(({ needs }) => can(needs));
  if (first) return <Navigate to={first.to} replace />;
  return (
    <Empty icon={KeyRound} title="This key opens nothing here">
      Sign out, and use one with the role viewer or above.
    </Empty>
  );
}

function Nowhere() {
  const home = (
    <Button component={Link} to="/">
      Go to the start
    </Button>
  );
  return (
    <Empty icon={Compass} title="There is no such page" action={home}>
      Check the address.
    </Empty>
  );
}

function Broken() {
  return (
    <Empty
      icon={TriangleAlert}
      title="This view could not be shown"
      action={<Button onClick={() => location.reload()}>Reload</Button>}
    >
      Penstock may have been upgraded since this page was opened.
    </Empty>
  );
}
