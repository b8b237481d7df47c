import { createTheme, type CSSVariablesResolver } from '@mantine/core';

export const theme = createTheme({
  fontFamily: '"Inter Variable", system-ui, sans-serif',
  fontFamilyMonospace: 'ui-monospace, "SF Mono", Menlo, Consolas, "DejaVu Sans Mono", monospace',
  fontSizes: { xs: '0.75rem', sm: '0.84375rem', md: '0.875rem', lg: '1rem', xl: '1.125rem' },
  headings: {
    fontWeight: '620',
    sizes: {
      h1: { fontSize: '1.3125rem' },
      h2: { fontSize: '0.9375rem' },
      h3: { fontSize: '0.84375rem' },
    },
  },
  primaryColor: 'brand',
  // White text on this shade of each colour below has a contrast of 4.5 or more.
  primaryShade: 7,
  colors: {
    brand: [
      '#ecf8fb',
      '#d5eef4',
      '#aadce8',
      '#7bc8db',
      '#56b7cf',
      '#2f9fbb',
      '#17839d',
      '#0f6e84',
      '#0b5a6d',
      '#084655',
    ],
    red: [
      '#fef1f1',
      '#fde0df',
      '#fbc0be',
      '#f79996',
      '#f37f7b',
      '#e8534e',
      '#d63a35',
      '#c02b27',
      '#a1211e',
      '#821a18',
    ],
    dark: [
      '#dfe3e8',
      '#bcc3cc',
      '#98a1ad',
      '#6f7986',
      '#343b45',
      '#2a3039',
      '#21262e',
      '#191d23',
      '#14171c',
      '#0f1115',
    ],
  },
  defaultRadius: 'md',
  cursorType: 'pointer',
  respectReducedMotion: true,
  components: {
    Modal: {
      defaultProps: {
        // Keeps its keys from a graph that lies behind it.
        className: 'nokey',
        closeButtonProps: { 'aria-label': 'Close' },
        overlayProps: { backgroundOpacity: 0.35 },
      },
    },
    // As a `header`, it would be a second banner of the page.
    ModalHeader: { defaultProps: { component: 'div' } },
    Menu: { defaultProps: { shadow: 'md', withInitialFocusPlaceholder: false } },
    // At the end of the body, a menu or a list of suggestions would lie outside every landmark.
    Popover: { defaultProps: { portalProps: { target: 'main' } } },
    // The list itself scrolls, since a scroll area inside it would need a focus of its own.
    Autocomplete: { defaultProps: { withScrollArea: false } },
    MultiSelect: { defaultProps: { withScrollArea: false } },
    Notification: {
      defaultProps: { closeButtonProps: { 'aria-label': 'Close' }, withBorder: true },
    },
    Tooltip: {
      defaultProps: { openDelay: 400, events: { hover: true, focus: true, touch: false } },
    },
    Button: { defaultProps: { fw: 550 } },
  },
});

/** Mantine's own muted colours are too faint to read. */
export const themeVariables: CSSVariablesResolver = () => ({
  variables: {},
  light: {
    '--mantine-color-text': '#1a2029',
    '--mantine-color-dimmed': '#5a6472',
    '--mantine-color-placeholder': '#6b7482',
    '--mantine-color-error': '#c02b27',
  },
  dark: {
    '--mantine-color-dimmed': '#9aa3af',
    '--mantine-color-placeholder': '#8d96a3',
    '--mantine-color-error': '#f79996',
  },
});
