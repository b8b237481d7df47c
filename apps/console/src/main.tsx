import '@fontsource-variable/inter/index.css';
import '@mantine/core/styles.css';
import '@mantine/charts/styles.css';
import '@mantine/notifications/styles.css';
import '@xyflow/react/dist/style.css';
import './ui/ui.css';
import './forms/forms.css';
import './graph/graph.css';
import './inbox/inbox.css';
import './runs/runs.css';
import './widgets/widgets.css';
import { TransportProvider } from '@connectrpc/connect-query';
import { MantineProvider } from '@mantine/core';
import { Notifications } from '@mantine/notifications';
import { QueryClientProvider } from '@tanstack/react-query';
import { createRoot } from 'react-dom/client';
import { RouterProvider } from 'react-router/dom';
import { queryClient, transport } from './data/transport';
import { takeLink } from './session/credentials';
import { pageSetting } from './shell/page-settings';
import { createRouter } from './shell/routes';
import { theme, themeVariables } from './ui/theme';

const nonce = pageSetting('style-nonce');
// The library that locks the page's scrolling under a dialog looks for it here.
Object.assign(globalThis, { __webpack_nonce__: nonce });
takeLink();

createRoot(document.querySelector('#root') ?? document.body).render(
  <MantineProvider
    theme={theme}
    cssVariablesResolver={themeVariables}
    defaultColorScheme="auto"
    getStyleNonce={() => nonce}
  >
    <TransportProvider transport={transport}>
      <QueryClientProvider client={queryClient}>
        <Notifications position="bottom-center" />
        <RouterProvider router={createRouter()} />
      </QueryClientProvider>
    </TransportProvider>
  </MantineProvider>,
);
