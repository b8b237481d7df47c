import { readFileSync } from 'node:fs';
import { PROMTOOL, runTool } from '@penstock/test-harness/cluster';
import { parse, stringify } from 'yaml';

/** A metric's name, with its matchers. No function of PromQL's has one of these prefixes. */
const SELECTOR = /\b((?:penstock|nodejs|process)_\w+)(?:\{([^}]*)})?/g;
const MATCHER = /(\w+)(=~?|![=~])"([^"]*)"/g;
/** The labels that a query groups by, but for the one that Prometheus adds. */
const GROUPING = /\bby \(([^)]*)\)/g;

function queries() {
  const { groups } = parse(readFileSync('infra/alerts.yaml', 'utf8'));
  const { panels } = JSON.parse(readFileSync('infra/dashboard.json', 'utf8'));
  return [...groups.flatMap(({ rules }) => rules), ...panels.flatMap(({ targets }) => targets)].map(
    ({ expr }) => expr.replaceAll('$__rate_interval', '1m'),
  );
}

/** Each query is PromQL, and each metric, label and value that it names is in what was scraped. */
export function expectQueriesToFind(scraped) {
  runTool(PROMTOOL, ['check', 'rules', 'infra/alerts.yaml']);
  const rules = queries().map((expr, index) => ({ record: `query_${index}`, expr }));
  runTool(PROMTOOL, ['check', 'rules'], stringify({ groups: [{ name: 'all', rules }] }));

  const hasSeries = (metric, label = '', value = '') =>
    new RegExp(`^${metric}(?:[ {])${label && `(?:.*,)?${label}="(?:${value})"`}`, 'm').test(
      scraped,
    );
  const missing = queries().flatMap((query) => {
    const selectors = [...query.matchAll(SELECTOR)];
    const groupings = [...query.matchAll(GROUPING)].flatMap(([, labels]) => labels.split(', '));
    const wanted = selectors.flatMap(([, metric, matchers = '']) => [
      [metric],
      ...groupings.map((label) => [metric, label, '[^"]*']),
      ...[...matchers.matchAll(MATCHER)].flatMap(([, label, operator, value]) =>
        // A healthy installation has answered with no bad code.
        operator.startsWith('!') || label === 'code'
          ? [[metric, label, '[^"]*']]
          : value.split('|').map((each) => [metric, label, each]),
      ),
    ]);
    return selectors.length === 0 ? [query] : wanted.filter((series) => !hasSeries(...series));
  });
  expect(missing).toEqual([]);
}
